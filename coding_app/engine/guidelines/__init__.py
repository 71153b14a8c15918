"""From findings to codes: the coding guidelines as named rules."""

from coding_app.engine.guidelines.advice import Advice, apply_guidelines
from coding_app.engine.guidelines.findings import Match, Term, Wording
from coding_app.engine.guidelines.tables import COLUMNS
from coding_app.engine.guidelines.worksheet import Worksheet

__all__ = ["COLUMNS", "Advice", "Match", "Term", "Wording", "Worksheet", "apply_guidelines"]
