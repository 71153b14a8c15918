"""Fitting the rankers, on the opinions of signals that never saw the chart in hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats, Integers, among, sigmoid
from coding_app.engine.boosting import Examples, Ranker, fit_rankers
from coding_app.engine.models import Model
from coding_app.engine.ranking import Candidates, apply_context, context_features, find_candidates
from coding_app.engine.signals import ObservedChart, Panel

TEXT_RANKER = {"most_rounds": 500}
CONTEXT_RANKER = {"most_rounds": 200, "num_leaves": 10, "min_data_in_leaf": 150, "lambda_l2": 60}
WRONG_CODES = 2  # Drawn for each chart, to stand for a coder's mistakes.
WRONG_SIBLING_SHARE = 0.5

# Most false candidates are easy, so only a share of those is kept. One is not easy if it is above any of these.
FAVOURED_ABOVE = {"start": -4.5, "word_score": 0.1, "phrase_precision": 0.3}
EASY_SHARE = 0.15
# For the context ranker, the share goes with the text's probability.
SHARE_PER_PROBABILITY, LEAST_SHARE = 30, EASY_SHARE / 3

Report = Callable[[float], object]


@dataclass
class LabelledChart:
    chart: ObservedChart
    labels: Integers
    fold: int


@dataclass
class _HeldOut:
    """A chart's candidates, as found by the fit of the other folds."""

    candidates: Candidates
    labels: Integers
    wrong_codes: Integers
    fold: int

    @property
    def is_true(self) -> NDArray[np.bool_]:
        """To learn from a code that is here only because it is true would show that no signal is a good sign."""
        return among(self.candidates.nodes, self.labels) & self.candidates.is_proposed

    def examples(self, features: Columns, start: Floats, share: Floats, random: np.random.Generator) -> Examples:
        chance = np.where(self.candidates.is_proposed, share, 0)
        return Examples.of(features, start, self.is_true, chance, self.fold, random)


def stage_of(report: Report, start: float, end: float) -> Report:
    """Reports a stage's own progress as that stretch of the whole."""
    return lambda done: report(start + (end - start) * done)


class RankerTrainer:
    """Gives a model and its folds their rankers: first those of the text, then the one that sees the other codes."""

    def __init__(self, model: Model, panel: Panel, threads: int) -> None:
        self._model = model
        self._panel = panel
        self._threads = threads
        self._random = np.random.default_rng(model.settings.seed)

    def train(self, charts: list[LabelledChart], report: Report) -> None:
        """It empties `charts` as it goes, so that memory does not hold both them and their candidates."""
        model = self._model
        held_out, examples = self._text_examples(charts, stage_of(report, 0, 0.2))
        model.fit.text_ranker, fold_rankers = self._fit(examples, TEXT_RANKER, stage_of(report, 0.2, 0.7))
        for fit, ranker in zip(model.folds, fold_rankers, strict=True):
            fit.text_ranker = ranker
        del examples

        examples = self._context_examples(held_out, stage_of(report, 0.7, 0.85))
        model.context_ranker, _ = self._fit(examples, CONTEXT_RANKER, stage_of(report, 0.85, 1))

    def _text_examples(self, charts: list[LabelledChart], report: Report) -> tuple[list[_HeldOut], Examples]:
        counts = self._model.fit.code_counts
        drawn = self._random.choice(len(counts), size=(len(charts), WRONG_CODES), p=counts / counts.sum())
        held_out, examples = [], []
        for number, wrong_codes in enumerate(drawn):
            chart = self._hold_out(charts.pop(0), wrong_codes)
            features = chart.candidates.features
            is_favoured = np.any([features[name] > least for name, least in FAVOURED_ABOVE.items()], axis=0)
            share = np.where(is_favoured, 1, EASY_SHARE)
            examples.append(chart.examples(features, chart.candidates.start, share, self._random))

            halved = {name: column.astype(np.float32) for name, column in features.items()}
            held_out.append(replace(chart, candidates=replace(chart.candidates, features=halved)))
            report(number / len(drawn))
        return held_out, Examples.joined(examples)

    def _hold_out(self, labelled: LabelledChart, wrong_codes: Integers) -> _HeldOut:
        fit = self._model.folds[labelled.fold]
        opinions = self._panel.read(fit, labelled.chart)
        asked_about = np.append(labelled.labels, wrong_codes)
        candidates = find_candidates(self._model.system, fit, opinions, labelled.chart.stay, asked_about)
        return _HeldOut(candidates, labelled.labels, wrong_codes, labelled.fold)

    def _context_examples(self, held_out: list[_HeldOut], report: Report) -> Examples:
        """It empties `held_out` as it goes."""
        system, folds = self._model.system, self._model.folds
        rankers = [Ranker(fit.text_ranker) for fit in folds]
        examples, count = [], len(held_out)
        for number in range(count):
            chart = held_out.pop(0)
            candidates = chart.candidates
            logits = rankers[chart.fold].correct(candidates.start, candidates.features)
            share = np.clip(sigmoid(logits) * SHARE_PER_PROBABILITY, LEAST_SHARE, 1)
            for assigned in self._as_handed_in(chart):
                features = context_features(system, folds[chart.fold], candidates, logits, assigned)
                examples.append(chart.examples(features, apply_context(logits, features), share, self._random))
            report(number / count)
        return Examples.joined(examples)

    def _as_handed_in(self, chart: _HeldOut) -> list[Integers]:
        """The candidates that a coder might have assigned: none, some, and nearly all with some mistakes."""
        random, nodes = self._random, chart.candidates.nodes
        true = random.permutation(np.searchsorted(nodes, chart.labels))
        mistakes = np.searchsorted(nodes, chart.wrong_codes[: random.integers(1, WRONG_CODES + 1)])
        if len(true) and random.random() < WRONG_SIBLING_SHARE:
            category = self._model.system.categories[nodes]
            mistakes = np.append(mistakes, random.choice(np.flatnonzero(category == category[true[0]])))
        some = true[: random.integers(max(1, len(true))) + 1]
        return [true[:0], some, np.union1d(true[1:], mistakes)]

    def _fit(self, examples: Examples, parameters: dict[str, Any], report: Report) -> tuple[str, list[str]]:
        folds, seed = len(self._model.folds), self._model.settings.seed
        return fit_rankers(examples, folds, seed=seed, threads=self._threads, tick=report, **parameters)
