"""The official code books and the sentence encoder: installing them, and saying which are missing.

This is the only part of the product that contacts another host.
"""

from coding_app.operations.references.fetching import fetch_references
from coding_app.operations.references.missing import missing_references

__all__ = ["fetch_references", "missing_references"]
