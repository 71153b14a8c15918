"""How often flags are raised, and how often they are right, at every threshold.

Real coding mistakes are not labelled, so they are planted: each chart loses one true code and gains a wrong one.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coding_app.encounter import Case
from coding_app.engine.evaluation.baselines import Ranking
from coding_app.engine.evaluation.metrics import ratio
from coding_app.engine.results import DOUBTS, Flag, Scores, Thresholds

# Scoring with these raises every flag that any thresholds could, so that one pass serves them all.
WIDEST = Thresholds(missing=0.005, unsupported=0.995)
CUTS = np.arange(1, 200) / 200  # Every half percent.


@dataclass(frozen=True)
class Planted:
    """A chart with mistakes. The added code is its last. If no wrong code could be drawn, it is left as it was."""

    case: Case
    removed: str | None
    added: str | None


class Doubt(NamedTuple):
    """A flag: on a suggestion if `is_missing`, else on an assigned code."""

    code: str
    probability: float
    is_missing: bool

    def is_right(self, planted: Planted) -> bool:
        return self.code == (planted.removed if self.is_missing else planted.added)


def plant(case: Case, codes: Sequence[str], counts: np.ndarray, random: np.random.Generator) -> Planted:
    """The wrong code is drawn from `codes` in proportion to `counts`. The chart needs a code."""
    own = set(case.codes)
    odds = np.where([code in own for code in codes], 0, counts)
    if not odds.any():
        return Planted(case, None, None)
    removed = case.codes[random.integers(len(case.codes))]
    added = codes[random.choice(len(odds), p=odds / odds.sum())]
    kept = [code for code in case.codes if code != removed]
    return Planted(case.with_codes([*kept, added]), removed, added)


def plant_mistakes(cases: Sequence[Case], frequencies: Counter[str]) -> list[Planted]:
    """Wrong codes are drawn by their frequency in training. A chart's mistakes depend on no other held-out chart."""
    codes, counts = list(frequencies), np.array(list(frequencies.values()))
    return [plant(case, codes, counts, np.random.default_rng(zlib.crc32(case.id.encode()))) for case in cases]


def doubts_of_scores(scores: Scores) -> list[Doubt]:
    """The model's own flags. Rule violations are left out, since they do not depend on the model."""
    return [
        Doubt(score.code, score.probability, Flag.MISSING in score.flags)
        for score in (*scores.suggestions, *scores.assigned)
        if score.probability is not None and {Flag.MISSING, *DOUBTS} & set(score.flags)
    ]


def doubts_of_ranking(ranking: Ranking, case: Case, thresholds: Thresholds) -> list[Doubt]:
    """What a baseline would flag, going by its probabilities alone."""
    return [
        Doubt(code, probability, code not in case.codes)
        for code, probability in (dict.fromkeys(case.codes, 0.0) | dict(ranking)).items()
        if (probability < thresholds.unsupported if code in case.codes else probability >= thresholds.missing)
    ]


def flag_precision(weights: np.ndarray, planted: Sequence[Planted], raised: Sequence[list[Doubt]]) -> np.ndarray:
    """The share of flags that point at a planted mistake, under each weighting of the charts."""
    right = [sum(doubt.is_right(truth) for doubt in chart) for truth, chart in zip(planted, raised, strict=True)]
    return ratio(weights @ right, weights @ [len(chart) for chart in raised])


def threshold_table(
    untouched: Sequence[list[Doubt]], planted: Sequence[Planted], doubts: Sequence[list[Doubt]]
) -> dict[str, list[dict[str, float | None]]]:
    """For each kind of flag, a row for each of CUTS.

    `per_chart` counts flags on the charts as they were coded; `precision` and `caught` come from the planted mistakes.
    A swap for a more specific code can be offered at any probability, and counts here only below the threshold.
    """
    table: dict[str, list[dict[str, float | None]]] = {}
    pairs = [(doubt, doubt.is_right(truth)) for truth, chart in zip(planted, doubts, strict=True) for doubt in chart]
    for kind, is_missing in (("missing", True), ("unsupported", False)):
        mistakes = sum((truth.removed if is_missing else truth.added) is not None for truth in planted)
        usual = _raised([doubt for chart in untouched for doubt in chart], is_missing)
        raised = _raised([doubt for doubt, _ in pairs], is_missing)
        right = _raised([doubt for doubt, is_right in pairs if is_right], is_missing)
        table[kind] = [
            {
                "threshold": cut,
                "per_chart": round(everyday / len(untouched), 3),
                "precision": round(hits / flags, 3) if flags else None,
                "caught": round(hits / mistakes, 3) if mistakes else None,
            }
            for cut, everyday, flags, hits in zip(CUTS.tolist(), usual, raised, right, strict=True)
        ]
    return table


def _raised(doubts: list[Doubt], is_missing: bool) -> list[int]:
    probabilities = np.sort([doubt.probability for doubt in doubts if doubt.is_missing == is_missing])
    below = np.searchsorted(probabilities, CUTS)
    return (len(probabilities) - below if is_missing else below).tolist()
