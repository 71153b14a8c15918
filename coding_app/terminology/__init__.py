"""Code systems: their trees, wording, search and coding edits. No Django."""

from coding_app.terminology.systems import CODE_SYSTEMS, load_code_system, read_hierarchy
from coding_app.terminology.tree import CodeSystem

__all__ = ["CODE_SYSTEMS", "CodeSystem", "load_code_system", "read_hierarchy"]
