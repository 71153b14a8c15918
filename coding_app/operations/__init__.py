"""Running an installation: serving, health, backup and erasure."""
