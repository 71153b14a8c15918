"""Each candidate beside the other candidates and the chart's codes. An assigned code never sees itself."""

from collections.abc import Sequence

import numpy as np

from coding_app.engine.arrays import Columns, Floats, Integers, among, logit, sigmoid
from coding_app.engine.ranking.candidates import Candidates
from coding_app.engine.signals import Fit, Tally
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
AS_GOOD_WITHIN = 0.05  # Of the quality of a mention.
LIKELY = 0.3


def context_features(
    system: CodeSystem, fit: Fit, candidates: Candidates, logits: Floats, assigned: Integers
) -> Columns:
    """`logits` come from the text alone. `assigned` are candidates."""
    probabilities = sigmoid(logits)
    quality = candidates.features["quality"]
    category = system.categories[candidates.nodes]
    rows = np.arange(len(logits))[:, None]

    leaders = np.argsort(-logits, kind="stable")[:LEADERS]
    lead = probabilities[leaders] * (rows != leaders)
    lead_together, lead_lift = _company(fit, candidates.nodes, leaders)

    other = rows != assigned
    is_sibling = other & (category[:, None] == category[assigned])
    shares_words = other & candidates.share_words_with(assigned)
    is_claimed = shares_words & (quality[assigned] >= quality[:, None] - AS_GOOD_WITHIN)
    is_vague = candidates.features["title_vagueness"] > 0
    is_exact_sibling = is_sibling & ~is_vague[assigned] & (probabilities[assigned] > LIKELY)
    is_outdone = is_vague & is_exact_sibling.any(axis=1)
    together, lift = _company(fit, candidates.nodes, assigned)

    return {
        "text_logit": logits,
        "text_rank": np.argsort(np.argsort(-logits, kind="stable")),
        "text_total": np.full(len(logits), probabilities[leaders].sum()),
        "rival_sibling": _highest(lead * (category[:, None] == category[leaders])),
        "rival_for_words": _highest(lead * candidates.share_words_with(leaders)),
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
        **_given_other_codes(candidates, assigned, len(system)),
        **{name: candidates.features[name] for name in CARRIED},
    }


def count_code_pairs(labels: Sequence[Integers], tree_size: int) -> Tally:
    """How many charts have each two codes together."""
    keys = np.concatenate([(own[:, None].astype(np.int64) * tree_size + own).ravel() for own in labels])
    return Tally.of(keys, np.ones(len(keys), dtype=bool))


def _given_other_codes(candidates: Candidates, assigned: Integers, tree_size: int) -> Columns:
    """HSLDA's probability, with the path starting below the deepest ancestor that another code makes certain.

    This is `Posterior.label_proba_given` for all candidates at once, each with itself left out of what is given.
    """
    if candidates.hslda is None:
        return {}
    rows, ancestors = np.arange(len(candidates.nodes)), candidates.paths[:, 1:]
    # Shifted by one, since paths are padded with -1.
    assigned_beneath = np.bincount(candidates.paths[assigned].ravel() + 1, minlength=tree_size + 1)[ancestors + 1]
    others_beneath = assigned_beneath - among(rows, assigned)[:, None]
    is_certain = (others_beneath > 0) | (ancestors < 0)
    steps_up = is_certain.argmax(axis=1) + 1
    given = candidates.hslda.own / np.maximum(candidates.hslda.along_path[rows, steps_up], 1e-12)
    return {"hslda_given_codes": logit(given), "hslda_known_depth": (candidates.paths >= 0).sum(axis=1) - steps_up}


def _company(fit: Fit, nodes: Integers, others: Integers) -> tuple[Floats, Floats]:
    """For each node and each of `others`: how often the other's charts carry the node, and the log of the lift."""
    keys = nodes[others][:, None] * len(fit.code_counts) + nodes
    both: Floats = np.zeros(keys.T.shape)
    if fit.code_pairs:
        both = fit.code_pairs.look_up(keys.ravel())[0].reshape(keys.shape).T
    counts = fit.code_counts[nodes]
    expected = counts[:, None] * (counts[others] / max(1, fit.charts))
    return both / (counts[others] + 2), np.log((both + 1) / (expected + 1))


def _highest(table: Floats) -> Floats:
    return table.max(axis=1, initial=0)
