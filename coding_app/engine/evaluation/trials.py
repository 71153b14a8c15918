"""How good a model's suggestions and flags are on coded charts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from coding_app.common.errors import InputError
from coding_app.engine.results import DOUBTS, Case, CodeScore, Flag, Scores

if TYPE_CHECKING:
    from coding_app.engine.scoring.scorer import Scorer

DEPTH = 200
CUT = 0.3
SHOWN = 0.1  # Calibration counts what a coder would see: the near-zeros would hide any error.


def ranking_figures(gold: Sequence[set[str]], ranked: Sequence[Sequence[tuple[str, float]]]) -> dict[str, float]:
    """Charts with no true code are left out. Each ranking holds (code, probability), best first."""
    charts = [(codes, ranking[:DEPTH]) for codes, ranking in zip(gold, ranked, strict=True) if codes]
    if not charts:
        raise InputError("No chart has codes, so there is nothing to compare the suggestions with.")
    hits = [np.array([code in codes for code, _ in ranking], dtype=bool) for codes, ranking in charts]
    sizes = [len(codes) for codes, _ in charts]
    is_hit = np.concatenate(hits)
    probability = np.array([probability for _, ranking in charts for _, probability in ranking])
    found = np.cumsum(is_hit[np.argsort(-probability, kind="stable")])
    taken, shown = probability >= CUT, probability >= SHOWN
    excess = np.bincount(np.minimum(probability[shown] * 10, 9).astype(int), (probability - is_hit)[shown])
    precisions = [(np.cumsum(row) / np.arange(1, len(row) + 1))[row].sum() for row in hits]
    return {
        "map": fmean(total / size for total, size in zip(precisions, sizes, strict=True)),
        "p_at_8": fmean(row[:8].sum() / 8 for row in hits),
        "r_at_15": fmean(row[:15].sum() / size for row, size in zip(hits, sizes, strict=True)),
        "best_f1": float((2 * found / (np.arange(1, len(found) + 1) + sum(sizes))).max(initial=0)),
        "f1": float(2 * is_hit[taken].sum() / (taken.sum() + sum(sizes))),
        "calibration_error": float(np.abs(excess).sum() / shown.sum()) if shown.any() else 1.0,
    }


def evaluate(
    scorer: "Scorer", cases: Sequence[Case], *, seed: int = 0, tick: Callable[[], object] = lambda: None
) -> dict[str, float]:
    """Rank each chart with its codes withheld; then check it as it is, and with one code removed and one added."""
    system = scorer.model.system
    cases = [
        replace(case, codes=tuple(dict.fromkeys(map(system.normalise, case.codes)))) for case in cases if case.codes
    ]
    counts = scorer.model.fit.code_counts.astype(float)
    if scorer.model.is_starter:
        np.add.at(counts, [system.index[code] for case in cases for code in case.codes if code in system], 1)
    random = np.random.default_rng(seed)
    rankings, untouched, trials = [], [], []
    for case in cases:
        (stripped,) = scorer.score([replace(case, codes=())], top=DEPTH)
        rankings.append([(score.code, score.probability or 0.0) for score in stripped.suggestions])
        untouched.append(_flagged(scorer.score([case])[0]))
        odds = counts.copy()
        odds[[system.index[code] for code in case.codes if code in system]] = 0
        if odds.any():
            removed = case.codes[random.integers(len(case.codes))]
            added = system.codes[random.choice(len(odds), p=odds / odds.sum())]
            kept = tuple(code for code in case.codes if code != removed)
            trials.append((removed, scorer.score([replace(case, codes=(*kept, added))])[0]))
        tick()
    figures = ranking_figures([set(case.codes) for case in cases], rankings)
    figures["false_missing_per_chart"], figures["false_doubts_per_chart"] = np.mean(untouched, axis=0).tolist()
    if trials:
        figures |= _trial_figures(trials)
    return {name: round(value, 3) for name, value in figures.items()} | {"charts": len(cases)}


def _flagged(scores: Scores) -> tuple[int, int]:
    return sum(Flag.MISSING in score.flags for score in scores.suggestions), sum(map(_is_doubted, scores.assigned))


def _is_doubted(score: CodeScore) -> bool:
    return not DOUBTS.isdisjoint(score.flags)


def _trial_figures(trials: list[tuple[str, Scores]]) -> dict[str, float]:
    """In each trial the added code is the last assigned."""
    figures = {
        "removed_in_top_5": fmean(
            any(score.code == code for score in scores.suggestions[:5]) for code, scores in trials
        ),
        "missing_recall": fmean(
            any(score.code == code and Flag.MISSING in score.flags for score in scores.suggestions)
            for code, scores in trials
        ),
        "wrong_code_recall": fmean(_is_doubted(scores.assigned[-1]) for _, scores in trials),
    }
    wrong = np.array([scores.assigned[-1].probability for _, scores in trials], dtype=float)
    right = np.sort(
        [one.probability for _, scores in trials for one in scores.assigned[:-1] if one.probability is not None]
    )
    if len(right):
        below = (np.searchsorted(right, wrong) + np.searchsorted(right, wrong, side="right")) / 2
        figures["wrong_code_auc"] = float(1 - below.mean() / len(right))
    return figures
