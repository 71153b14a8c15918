"""Users, roles, tokens and the access log."""
