"""Rules of inpatient coding that no open corpus teaches, as shifts in log-odds.

They set the starter's view. A trained ranker starts from it, and departs as far as its own charts say.
"""

import numpy as np

from coding_app.engine.arrays import Columns, Floats
from coding_app.engine.signals.wording.titles import Context

SYMPTOM_CHAPTERS = ("780-799", "R00-R99")
STATUS_CHAPTERS = ("V01-V91", "Z00-Z99")
# Pain, injury, bruise, bleeding, infection, tumour, cancer: the note nearly always says where, or of what kind.
CATCH_ALLS = (
    "780.96",
    "959.9",
    "924.9",
    "459.0",
    "136.9",
    "239.9",
    "199.1",
    "R52",
    "T14.90XA",
    "T14.8XXA",
    "R58",
    "B99.9",
    "D49.9",
    "C80.1",
)
DENIED_AT_MOST = -3.5


def apply_guidelines(logits: Floats, features: Columns) -> Floats:
    listed = np.clip((features["diagnosis_quality"] - 0.5) / 0.2, 0, 1) * (features["is_subsumed"] == 0)
    listed *= features["place_margin"] > -0.08
    is_unlisted = features["has_diagnoses"] * (1 - listed)
    is_incidental = np.maximum(is_unlisted, 0.6 * features["has_sections"] * (1 - listed))
    is_aside = (features["is_aside"] > 0) & (features["context"] == Context.PRESENT) & (features["is_status"] == 0)
    shifted = (
        logits
        + (2.2 - 0.8 * features["is_symptom"]) * listed  # The physician's own list of diagnoses is what gets coded.
        - 0.5 * is_unlisted
        + 1.0 * (features["admission_quality"] > 0.6) * (1 - features["has_diagnoses"])
        - 1.3 * is_incidental * features["is_symptom"]  # A symptom of a diagnosed condition is not coded.
        - 1.5 * features["is_refined"]  # Only the most specific code is.
        - features["is_catch_all"] * (0.7 + 1.5 * np.maximum(features["has_sections"], features["is_subsumed"]))
        - 1.5 * is_aside
        - 3.0 * features["conflicts_with_patient"]
    )
    # What is denied, feared or a relative's is not coded at all.
    return np.where(features["is_denied"] > 0, np.minimum(shifted - 3, DENIED_AT_MOST), shifted)


def apply_context(logits: Floats, features: Columns) -> Floats:
    """A second code of a category is not needed for the same words, nor an unspecified one beside an exact one."""
    return logits - 2.0 * np.maximum(features["is_claimed_by_sibling"], features["is_outdone"])
