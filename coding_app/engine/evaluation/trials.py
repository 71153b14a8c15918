"""How good a model's suggestions and flags are on coded charts."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from coding_app.encounter import Case
from coding_app.engine.evaluation.metrics import DEPTH, ranking_figures
from coding_app.engine.evaluation.planting import plant
from coding_app.engine.results import DOUBTS, CodeScore, Flag, Scores
from coding_app.engine.scoring import Scorer


def evaluate(
    scorer: Scorer, cases: Sequence[Case], *, seed: int = 0, tick: Callable[[], object] = lambda: None
) -> dict[str, float]:
    """Rank each chart with its codes withheld; then check it as it is, and with one code removed and one added."""
    system = scorer.model.system
    cases = [case.with_codes(tuple(dict.fromkeys(map(system.normalise, case.codes)))) for case in cases if case.codes]
    counts = scorer.model.fit.code_counts.astype(float)
    if scorer.model.is_starter:
        np.add.at(counts, [system.index[code] for case in cases for code in case.codes if code in system], 1)
    random = np.random.default_rng(seed)
    rankings, untouched, trials = [], [], []
    for case in cases:
        (stripped,) = scorer.score([case.with_codes(())], top=DEPTH)
        rankings.append([(score.code, score.probability or 0.0) for score in stripped.suggestions])
        untouched.append(_flagged(scorer.score([case])[0]))
        planted = plant(case, system.codes, counts, random)
        if planted.removed:
            trials.append((planted.removed, scorer.score([planted.case])[0]))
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
