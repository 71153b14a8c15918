"""Fitting the rankers, on signals from models that never saw the chart in hand."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np

from coding_app.engine.arrays import Columns, Floats, Integers, among, sigmoid
from coding_app.engine.boosting.fitting import Examples, fit_rankers
from coding_app.engine.boosting.trees import Ranker
from coding_app.engine.models.model import Fit, Model
from coding_app.engine.ranking.candidates import CandidateFinder, Candidates
from coding_app.engine.ranking.context import CARRIED, context_features
from coding_app.engine.ranking.prior import apply_context
from coding_app.engine.signals.habits import HabitCounter, Sighting
from coding_app.engine.signals.wording.observation import Observation

TEXT_ROUNDS, CONTEXT_ROUNDS = 500, 200
EASY_SHARE = 0.15  # Of the false candidates that no signal favours, this share is kept.


@dataclass
class Lesson:
    """A training chart, read."""

    seen: Observation
    words: Integers
    labels: Integers
    fold: int


def learn_habits(model: Model, sightings: Sequence[Sighting], folds: Integers, threads: int) -> None:
    """Give the model its habits from all these charts, and each fold's fit those from the other folds."""
    counter = HabitCounter(sightings, len(model.system))

    def learn(held_out: int, fit: Fit) -> None:
        if len(known := np.flatnonzero(folds != held_out)):
            fit.habits = counter.count(known)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(learn, count(), [*model.folds, model.fit]))


def learn_rankers(
    model: Model, finder: CandidateFinder, lessons: Sequence[Lesson], threads: int, report: Callable[[float], object]
) -> None:
    """Give the model and its folds their rankers."""
    random = np.random.default_rng(model.settings.seed)
    frequencies = model.fit.code_counts / model.fit.code_counts.sum()
    wrong_codes = random.choice(len(frequencies), size=(len(lessons), 2), p=frequencies)

    found, parts = [], []
    for number, (lesson, wrong) in enumerate(zip(lessons, wrong_codes, strict=True)):
        fit = model.folds[lesson.fold]
        mix = fit.posterior.infer(lesson.words)[0]
        candidates = finder.find(fit, lesson.seen, lesson.words, mix, np.append(lesson.labels, wrong))
        features = candidates.features
        is_favoured = (candidates.start > -4.5) | (features["word_score"] > 0.1) | (features["phrase_precision"] > 0.3)
        # Learning from a code that is here only because it is true would teach that no signal is a good sign.
        chance = np.where(is_favoured, 1, EASY_SHARE) * candidates.is_found
        is_true = among(candidates.nodes, lesson.labels) & candidates.is_found
        parts.append(Examples.of(features, candidates.start, is_true, chance, lesson.fold, random))
        # The candidates hold what is still needed of the wording, so memory does not grow with both.
        candidates.features = {name: column.astype(np.float32) for name, column in features.items()}
        lesson.seen.wording.features.clear()
        found.append(candidates)
        report(0.2 * number / len(lessons))

    def fitted(
        parts: list[Examples], rounds: int, start: float, share: float, **overrides: float
    ) -> tuple[str, list[str]]:
        examples = Examples.joined(parts)
        parts.clear()
        return fit_rankers(
            examples,
            len(model.folds),
            most_rounds=rounds,
            seed=model.settings.seed,
            threads=threads,
            tick=lambda done: report(start + share * done),
            **overrides,
        )

    model.fit.text_ranker, fold_rankers = fitted(parts, TEXT_ROUNDS, 0.2, 0.5)
    for fit, ranker in zip(model.folds, fold_rankers, strict=True):
        fit.text_ranker = ranker

    rankers = [Ranker(ranker) for ranker in fold_rankers]
    for number, (lesson, candidates, wrong) in enumerate(zip(lessons, found, wrong_codes, strict=True)):
        logits = rankers[lesson.fold].correct(candidates.start, candidates.features)
        candidates.features = {name: candidates.features[name] for name in CARRIED}
        is_true = among(candidates.nodes, lesson.labels) & candidates.is_found
        chance = np.clip(sigmoid(logits) * 30, EASY_SHARE / 3, 1) * candidates.is_found
        for features in _in_context(model, lesson, candidates, logits, wrong, random):
            parts.append(Examples.of(features, apply_context(logits, features), is_true, chance, lesson.fold, random))
        report(0.7 + 0.15 * number / len(lessons))
    model.context_ranker, _ = fitted(
        parts, CONTEXT_ROUNDS, 0.85, 0.15, num_leaves=10, min_data_in_leaf=150, lambda_l2=60
    )


def _in_context(
    model: Model, lesson: Lesson, candidates: Candidates, logits: Floats, wrong: Integers, random: np.random.Generator
) -> Iterator[Columns]:
    """The chart as coders might hand it in: with no codes, with some, and with nearly all and some mistakes."""
    true = random.permutation(np.searchsorted(candidates.nodes, lesson.labels))
    mistakes = np.searchsorted(candidates.nodes, wrong[: random.integers(1, 3)])
    corrupted = np.append(true[1:], mistakes)
    if len(true) and random.random() < 0.5:
        category = model.system.categories[candidates.nodes]
        corrupted = np.append(corrupted, random.choice(np.flatnonzero(category == category[true[0]])))
    for assigned in (true[:0], true[: random.integers(max(1, len(true))) + 1], np.unique(corrupted)):
        fit, mentions = model.folds[lesson.fold], lesson.seen.wording.mentions
        yield context_features(model.system, fit, candidates, mentions, logits, assigned)
