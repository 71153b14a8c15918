"""Boosted trees that correct a starting logit, with features found by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats

PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 24,
    "min_data_in_leaf": 30,
    "min_sum_hessian_in_leaf": 1.0,
    "lambda_l2": 20.0,
    "feature_fraction": 0.35,
    "max_bin": 63,
    "max_delta_step": 4.0,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "num_threads": 1,  # OpenMP's threads spin while they wait, which is ruinous beside a scoring worker.
}
PATIENCE = 30


class Ranker:
    """An empty model changes nothing."""

    def __init__(self, model: str) -> None:
        self._booster = lightgbm.Booster(model_str=model) if model else None
        self._names = self._booster.feature_name() if self._booster else []

    def correct(self, logits: Floats, features: Columns) -> Floats:
        if self._booster is None or not len(logits):
            return logits
        # One thread: OpenMP's pool does not survive a fork, and workers are the unit of parallel scoring.
        return logits + self._booster.predict(_matrix(features, self._names), raw_score=True, num_threads=1)


@dataclass
class Examples:
    """Rows to learn from: a candidate code on a chart."""

    names: list[str]
    features: NDArray[np.float32]
    start: Floats
    is_true: NDArray[np.bool_]
    weight: Floats
    fold: NDArray[np.int8]

    @classmethod
    def of(
        cls,
        features: Columns,
        start: Floats,
        is_true: NDArray[np.bool_],
        chance: Floats,
        fold: int,
        random: np.random.Generator,
    ) -> "Examples":
        """Keeps each false row by its `chance`, weighted to stand for those left out."""
        chance = np.where(is_true, 1, chance)
        kept = random.random(len(start)) < chance
        matrix = _matrix(features, list(features))[kept]
        return cls(
            list(features), matrix, start[kept], is_true[kept], 1 / chance[kept], np.full(len(matrix), fold, np.int8)
        )

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        columns = zip(
            *((part.features, part.start, part.is_true, part.weight, part.fold) for part in parts), strict=True
        )
        return cls(parts[0].names, *map(np.concatenate, columns))


def fit_rankers(
    examples: Examples,
    folds: int,
    *,
    most_rounds: int,
    seed: int,
    tick: Callable[[float], object] = lambda fraction: None,
    **overrides: Any,
) -> tuple[str, list[str]]:
    """A ranker from all the examples, and one without each fold.

    Trees are added only while they help on the folds held out, so few charts give few trees, or none.
    """
    parameters = PARAMETERS | {"seed": seed % 2**31, "feature_pre_filter": False} | overrides
    held_out = [np.flatnonzero(examples.fold == fold) for fold in range(folds)]
    if min(examples.is_true[rows].sum() for rows in held_out) == 0 or examples.is_true.all():
        return "", [""] * folds
    data = lightgbm.Dataset(
        examples.features,
        examples.is_true,
        weight=examples.weight,
        init_score=examples.start,
        feature_name=examples.names,
        params=parameters,
    ).construct()
    boosters = []
    for fold, rows in enumerate(held_out):
        booster = lightgbm.Booster(parameters, data.subset(np.flatnonzero(examples.fold != fold).tolist()))
        boosters.append(booster.add_valid(data.subset(rows.tolist()), "held out"))

    losses = [sum(booster.eval_valid()[0][2] for booster in boosters)]
    while len(losses) <= most_rounds and len(losses) - np.argmin(losses) <= PATIENCE:
        for booster in boosters:
            booster.update()
        losses.append(sum(booster.eval_valid()[0][2] for booster in boosters))
        tick(0.8 * len(losses) / (most_rounds + 1))
    rounds = int(np.argmin(losses))
    if not rounds:
        return "", [""] * folds
    whole = lightgbm.Booster(parameters, data)
    for done in range(rounds):
        whole.update()
        tick(0.8 + 0.2 * done / rounds)
    return _text(whole, rounds), [_text(booster, rounds) for booster in boosters]


def _text(booster: lightgbm.Booster, rounds: int) -> str:
    """The trees alone, without the report that follows them."""
    return booster.model_to_string(num_iteration=rounds).partition("\nfeature_importances:")[0]


def _matrix(features: Columns, names: Sequence[str]) -> NDArray[np.float32]:
    return np.array([features[name] for name in names], dtype=np.float32).T
