"""Model versions, and which one is active."""
