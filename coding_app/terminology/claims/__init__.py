"""The rules that a chart's codes must keep."""

from coding_app.terminology.claims.edits import RULE_NAMES, Violation, check_codes, conflicts_with_patient
from coding_app.terminology.claims.poa import is_poa_exempt

__all__ = ["RULE_NAMES", "Violation", "check_codes", "conflicts_with_patient", "is_poa_exempt"]
