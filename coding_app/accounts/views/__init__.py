"""Pages for signing in, for a user's own account, and for admins."""
