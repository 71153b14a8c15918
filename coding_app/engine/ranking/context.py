"""Each candidate beside the other candidates and the chart's codes. An assigned code never sees itself."""

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats, Integers, among, logit, sigmoid
from coding_app.engine.models.model import Fit
from coding_app.engine.ranking.candidates import Candidates
from coding_app.engine.signals.habits import look_up
from coding_app.engine.signals.wording.mentions import Mentions
from coding_app.terminology import CodeSystem

CARRIED = (
    "title_vagueness",
    "frequency",
    "quality",
    "coverage",
    "is_subsumed",
    "wording_logit",
    "entry_rate",
    "hslda_logit",
    "word_score",
)
LEADERS = 20


def context_features(
    system: CodeSystem, fit: Fit, candidates: Candidates, mentions: Mentions, logits: Floats, assigned: Integers
) -> Columns:
    """`logits` come from the text alone. `assigned` are places among the candidates."""
    probabilities = sigmoid(logits)
    quality = candidates.features["quality"]
    category = system.categories[candidates.nodes]
    rows = np.arange(len(logits))[:, None]

    leaders = np.argsort(-logits, kind="stable")[:LEADERS]
    lead = probabilities[leaders] * (rows != leaders)
    lead_together, lead_lift = _company(fit, candidates.nodes, leaders)

    other = rows != assigned
    is_sibling = other & (category[:, None] == category[assigned])
    shares_words = other & same_words(candidates, mentions, assigned)
    is_claimed = shares_words & (quality[assigned] >= quality[:, None] - 0.05)
    is_vague = candidates.features["title_vagueness"] > 0
    is_exact_sibling = is_sibling & ~is_vague[assigned] & (probabilities[assigned] > 0.3)
    is_outdone = is_vague & is_exact_sibling.any(axis=1)
    together, lift = _company(fit, candidates.nodes, assigned)

    # HSLDA given the other codes: the path starts below the deepest ancestor that one of them makes certain.
    ancestors = candidates.paths[:, 1:]
    below = np.bincount(candidates.paths[assigned].ravel() + 1, minlength=len(system) + 1)[ancestors + 1]
    known = ((below - among(rows, assigned) > 0) | (ancestors < 0)).argmax(axis=1) + 1
    given = candidates.hslda / np.maximum(candidates.path_probabilities[rows[:, 0], known], 1e-12)
    return {
        "text_logit": logits,
        "text_rank": np.argsort(np.argsort(-logits, kind="stable")),
        "text_total": np.full(len(logits), probabilities[leaders].sum()),
        "rival_sibling": _highest(lead * (category[:, None] == category[leaders])),
        "rival_for_words": _highest(lead * same_words(candidates, mentions, leaders)),
        "likely_together": _highest(lead * lead_together),
        "likely_lift": (lead * lead_lift).sum(axis=1),
        # Only whether there are others: their number would tell an assigned code from a missing one.
        "has_codes": other.any(axis=1),
        "assigned_siblings": is_sibling.sum(axis=1),
        "assigned_sibling": _highest(is_sibling * probabilities[assigned]),
        "assigned_for_words": _highest(shares_words * probabilities[assigned]),
        "is_claimed": is_claimed.any(axis=1),
        "is_claimed_by_sibling": (is_claimed & is_sibling).any(axis=1),
        "is_outdone": is_outdone,
        "assigned_together": _highest(other * together),
        "assigned_lift": _highest(other * lift),
        "assigned_total_lift": (other * lift).sum(axis=1),
        "hslda_given_codes": logit(given),
        "hslda_known_depth": (candidates.paths >= 0).sum(axis=1) - known,
        **{name: candidates.features.get(name, np.zeros(len(logits))) for name in CARRIED},
    }


def same_words(candidates: Candidates, mentions: Mentions, others: Integers) -> NDArray[np.bool_]:
    """For each candidate and each of `others`, whether their best mentions overlap."""
    first, last = np.append(mentions.first, -1)[candidates.mention], np.append(mentions.last, -2)[candidates.mention]
    return (first[:, None] <= last[others]) & (last[:, None] >= first[others])


def _company(fit: Fit, nodes: Integers, others: Integers) -> tuple[Floats, Floats]:
    """For each node and each of `others`: how often the other's charts carry the node, and the log of the lift."""
    keys = nodes[others][:, None] * len(fit.code_counts) + nodes
    both = look_up(fit.habits.pairs, keys.ravel())[0].reshape(keys.shape).T if fit.habits else np.zeros(keys.T.shape)
    counts = fit.code_counts[nodes]
    expected = counts[:, None] * (counts[others] / max(1, fit.charts))
    return both / (counts[others] + 2), np.log((both + 1) / (expected + 1))


def _highest(table: Floats) -> Floats:
    return table.max(axis=1, initial=0)
