"""Fitting the boosted trees that `trees.Ranker` reads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats
from coding_app.engine.boosting.trees import feature_matrix

if TYPE_CHECKING:
    import lightgbm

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
    "use_missing": False,
    "num_threads": 1,  # OpenMP's threads spin while they wait, which is ruinous beside a scoring worker.
}
PATIENCE = 30
MANY_ROWS = 150_000  # With more, half as many trees in steps twice as long reach the same held-out loss.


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
        matrix = feature_matrix(features, list(features))[kept]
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
    threads: int = 1,
    tick: Callable[[float], object] = lambda fraction: None,
    **overrides: Any,
) -> tuple[str, list[str]]:
    """A ranker from all the examples, and one without each fold.

    Trees are added only while they help on the folds held out, so few charts give few trees, or none.
    """
    import lightgbm  # Only training needs it, and its OpenMP must not start before a worker forks.

    parameters: dict[str, Any] = PARAMETERS | {"seed": seed % 2**31, "feature_pre_filter": False} | overrides
    if len(examples.start) > MANY_ROWS:
        parameters["learning_rate"], most_rounds = 2 * parameters["learning_rate"], most_rounds // 2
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

    whole = lightgbm.Booster(parameters, data)

    def grow(booster: lightgbm.Booster) -> float:
        booster.update()
        return _held_out_loss(booster)

    losses = [sum(map(_held_out_loss, boosters))]
    with ThreadPoolExecutor(threads, initializer=_silence_this_thread) as pool:
        while len(losses) <= most_rounds and len(losses) - np.argmin(losses) <= PATIENCE:
            losses.append(sum(pool.map(grow, [whole, *boosters])))
            tick(len(losses) / (most_rounds + 1))
    rounds = int(np.argmin(losses))
    if not rounds:
        return "", [""] * folds
    return _text(whole, rounds), [_text(booster, rounds) for booster in boosters]


def _silence_this_thread() -> None:
    """LightGBM keeps its log level for each thread, and sets it only when it reads parameters."""
    import lightgbm

    lightgbm.Dataset(np.zeros((1, 1)), params={"verbosity": -1, "num_threads": 1}).construct()


def _held_out_loss(booster: "lightgbm.Booster") -> float:
    return sum(result[2] for result in booster.eval_valid())


def _text(booster: "lightgbm.Booster", rounds: int) -> str:
    """The trees alone, without the report that follows them."""
    return booster.model_to_string(num_iteration=rounds).partition("\nfeature_importances:")[0]
