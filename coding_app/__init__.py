"""HSLDA Coder: suggested diagnosis codes for discharge summaries, and their review."""

__version__ = "0.1.0"
