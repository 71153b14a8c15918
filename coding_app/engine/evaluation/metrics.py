"""Figures with bootstrap intervals.

Each figure is worked out under many weightings of the charts at once. Row 0 of the weights is the charts as they
are, and every other row is a resample of the patients. All contenders share the weights, so differences are paired.
"""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from coding_app.common.errors import InputError
from coding_app.engine.arrays import indicators
from coding_app.engine.evaluation.baselines import Ranking
from coding_app.terminology import CodeSystem

DEPTH = 200
CUT = 0.3
SHOWN = 0.1  # Calibration counts what a coder would see: the near-zeros would hide any error.
RESAMPLES = 1000
_BINS = 10


class Estimate(TypedDict):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def patient_weights(patients: Sequence[str]) -> np.ndarray:
    """One patient's charts resemble each other, so they are drawn together."""
    _, patient_of = np.unique(patients, return_inverse=True)
    count = patient_of.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), draws])[:, patient_of]


def estimate(samples: np.ndarray) -> Estimate | None:
    """None where the figure does not exist, such as the precision of no flags."""
    if np.isnan(samples[0]):
        return None
    low, high = np.nanpercentile(samples, [2.5, 97.5])
    return Estimate(value=round(float(samples[0]), 4), low=round(float(low), 4), high=round(float(high), 4))


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)


def taken_codes(rankings: Sequence[Ranking]) -> list[set[str]]:
    return [{code for code, probability in ranking if probability >= CUT} for ranking in rankings]


def micro_f1(weights: np.ndarray, gold: Sequence[set[str]], taken: Sequence[set[str]]) -> np.ndarray:
    counts = np.array([(2 * len(true & ours), len(true) + len(ours)) for true, ours in zip(gold, taken, strict=True)])
    return ratio(*(weights @ counts).T)


def ranking_figures(gold: Sequence[set[str]], ranked: Sequence[Ranking]) -> dict[str, float]:
    """The figures of the charts as they are. Those with no true code are left out."""
    rankings = [ranking[:DEPTH] for codes, ranking in zip(gold, ranked, strict=True) if codes]
    gold = [codes for codes in gold if codes]
    if not gold:
        raise InputError("No chart has codes, so there is nothing to compare the suggestions with.")
    samples = _flat_samples(np.ones((1, len(gold))), gold, rankings)
    figures = {name: float(sample[0]) for name, sample in samples.items()}
    if np.isnan(figures["calibration_error"]):  # A model that shows nothing is no use, however honest.
        figures["calibration_error"] = 1.0
    return figures | {"best_f1": _best_f1(gold, rankings)}


def ranking_samples(
    weights: np.ndarray, system: CodeSystem, gold: Sequence[set[str]], rankings: Sequence[Ranking]
) -> dict[str, np.ndarray]:
    """Each figure under each weighting. Every chart needs at least one gold code."""
    taken = taken_codes(rankings)
    return {
        **_flat_samples(weights, gold, rankings),
        "macro_f1": _macro_f1(weights, gold, taken),
        "hierarchical_f1": micro_f1(weights, _with_ancestors(system, gold), _with_ancestors(system, taken)),
    }


def _flat_samples(weights: np.ndarray, gold: Sequence[set[str]], rankings: Sequence[Ranking]) -> dict[str, np.ndarray]:
    per_chart = np.zeros((len(gold), 3))
    for row, true, ranking in zip(per_chart, gold, rankings, strict=True):
        ranks = np.flatnonzero([code in true for code, _ in ranking]) + 1
        precisions = np.arange(1, len(ranks) + 1) / ranks
        row[:] = precisions.sum() / len(true), (ranks <= 8).sum() / 8, (ranks <= 15).sum() / len(true)
    means = weights @ per_chart / weights.sum(axis=1, keepdims=True)
    shown, probability, hits = _calibration_bins(gold, rankings)
    return {
        **dict(zip(("map", "p_at_8", "r_at_15"), means.T, strict=True)),
        "f1": micro_f1(weights, gold, taken_codes(rankings)),
        "calibration_error": ratio(np.abs(weights @ (probability - hits)).sum(axis=1), weights @ shown.sum(axis=1)),
    }


def _best_f1(gold: Sequence[set[str]], rankings: Sequence[Ranking]) -> float:
    """Micro F1 at whichever threshold is best for these charts."""
    pairs = [
        (probability, code in true)
        for true, ranking in zip(gold, rankings, strict=True)
        for code, probability in ranking
    ]
    found = np.cumsum([is_hit for _, is_hit in sorted(pairs, key=lambda pair: -pair[0])])
    taken = np.arange(1, len(found) + 1)
    return float((2 * found / (taken + sum(map(len, gold)))).max(initial=0))


def _macro_f1(weights: np.ndarray, gold: Sequence[set[str]], taken: Sequence[set[str]]) -> np.ndarray:
    """The mean F1 of the codes that these charts carry."""
    column = {code: position for position, code in enumerate(sorted(set().union(*gold)))}
    true, ours = (
        indicators([[column[code] for code in codes if code in column] for codes in side], len(column))
        for side in (gold, taken)
    )
    occurrences = weights @ true
    per_code = ratio(2 * (weights @ true.multiply(ours)), occurrences + weights @ ours)
    return np.nanmean(np.where(occurrences > 0, per_code, np.nan), axis=1)


def _with_ancestors(system: CodeSystem, code_sets: Sequence[set[str]]) -> list[set[str]]:
    return [codes.union(*map(system.path, codes)) for codes in code_sets]


def _calibration_bins(gold: Sequence[set[str]], rankings: Sequence[Ranking]) -> np.ndarray:
    """For each chart and tenth of probability: the suggestions, their summed probability, and the right ones."""
    bins = np.zeros((3, len(gold), _BINS))
    for chart, (true, ranking) in enumerate(zip(gold, rankings, strict=True)):
        for code, probability in ranking:
            if probability >= SHOWN:
                bins[:, chart, min(int(probability * _BINS), _BINS - 1)] += 1, probability, code in true
    return bins


def curves(gold: Sequence[set[str]], rankings: Sequence[Ranking], corpus_codes: set[str]) -> dict[str, list]:
    """Points of the precision-recall, ROC and calibration plots. The ROC's negatives are `corpus_codes`."""
    pairs = [
        (probability, code in true, code in corpus_codes)
        for true, ranking in zip(gold, rankings, strict=True)
        for code, probability in ranking
    ]
    if not pairs:
        return {"precision_recall": [], "roc": [], "calibration": []}
    probability, hit, in_corpus = np.array(sorted(pairs, key=lambda pair: -pair[0])).T
    # A threshold cannot part equal probabilities, so points lie only at the end of each run of them.
    ends = np.flatnonzero(np.diff(probability, append=-1))
    ends = ends[np.unique(np.geomspace(1, len(ends), 120).round().astype(int)) - 1]
    found, false_alarms = hit.cumsum()[ends], (in_corpus - hit).cumsum()[ends]
    positives = sum(map(len, gold))
    negatives = max(len(gold) * len(corpus_codes) - positives, 1)
    shown, expected, observed = _calibration_bins(gold, rankings).sum(axis=1)
    filled = shown > 0
    return {
        "precision_recall": _points(found / positives, found / (ends + 1)),
        "roc": [[0, 0], *_points(false_alarms / negatives, found / positives)],
        "calibration": _points(expected[filled] / shown[filled], observed[filled] / shown[filled]),
    }


def _points(across: np.ndarray, up: np.ndarray) -> list[list[float]]:
    return np.column_stack([across, up]).round(5).tolist()
