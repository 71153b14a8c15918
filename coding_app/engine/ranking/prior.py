"""Habits of inpatient coding that no open corpus teaches, as shifts in log-odds.

They set the starter's view. A trained ranker starts from it, and departs as far as its own charts say.
"""

import numpy as np

from coding_app.engine.arrays import Columns, Floats
from coding_app.engine.signals import CLEARLY, Requirement

LISTED = 2.2  # The physician's own list of diagnoses is what gets coded.
LISTED_SYMPTOM = -0.8
UNLISTED = -0.5
ADMITTED_FOR = 1.0  # Where there is no such list.
INCIDENTAL_SYMPTOM = -1.3  # A symptom of a diagnosed condition is not coded.
REFINED = -1.5  # Only the most specific code is.
CATCH_ALL, CATCH_ALL_WITH_DETAIL = -0.7, -1.5
ASIDE = -1.5
CONFLICTS_WITH_PATIENT = -3.0
DENIED, DENIED_AT_MOST = -3.0, -3.5  # What is denied, feared or a relative's is not coded at all.
NEEDLESS_SIBLING = -2.0

LISTED_FROM, LISTED_OVER = 0.5, 0.2  # A mention counts as listed by degrees, as its quality rises through this range.
LEAST_MARGIN = -0.08  # And only if no other code is much better for the same words.
INCIDENTAL_WITHOUT_A_LIST = 0.6


def apply_prior(logits: Floats, features: Columns) -> Floats:
    is_best_for_its_words = (features["is_subsumed"] == 0) & (features["place_margin"] > LEAST_MARGIN)
    listed = np.clip((features["diagnosis_quality"] - LISTED_FROM) / LISTED_OVER, 0, 1) * is_best_for_its_words
    unlisted = features["has_diagnoses"] * (1 - listed)
    incidental = np.maximum(unlisted, INCIDENTAL_WITHOUT_A_LIST * features["has_sections"] * (1 - listed))
    is_admitted_for = (features["admission_quality"] > CLEARLY) & (features["has_diagnoses"] == 0)
    has_detail = np.maximum(features["has_sections"], features["is_subsumed"])
    is_aside = (features["is_aside"] > 0) & (features["context"] == Requirement.PRESENT) & (features["is_status"] == 0)
    shifted = (
        logits
        + (LISTED + LISTED_SYMPTOM * features["is_symptom"]) * listed
        + UNLISTED * unlisted
        + ADMITTED_FOR * is_admitted_for
        + INCIDENTAL_SYMPTOM * incidental * features["is_symptom"]
        + REFINED * features["is_refined"]
        + (CATCH_ALL + CATCH_ALL_WITH_DETAIL * has_detail) * features["is_catch_all"]
        + ASIDE * is_aside
        + CONFLICTS_WITH_PATIENT * features["conflicts_with_patient"]
    )
    return np.where(features["is_denied"] > 0, np.minimum(shifted + DENIED, DENIED_AT_MOST), shifted)


def apply_context(logits: Floats, features: Columns) -> Floats:
    """A second code of a category is not needed for the same words, nor an unspecified one beside an exact one."""
    return logits + NEEDLESS_SIBLING * np.maximum(features["is_claimed_by_sibling"], features["is_outdone"])
