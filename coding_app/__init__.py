"""HSLDA Coder: suggested diagnosis codes for discharge summaries, and their review."""
