"""Boosted trees that correct a starting logit, with features found by name.

Walking a tree is one unpredictable branch after another, so each test is put to all rows at once, as in QuickScorer
(Lucchese et al. 2015). A tree's leaves are bits, left to right. A row that is above a test's threshold loses the leaves
on that test's left, and its own leaf is the first that remains. With LightGBM's own `predict`, a chart takes half as
long again to score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.arrays import Columns, Floats

MOST_LEAVES = 32  # The bits of a word.
ALL_LEAVES = 2**MOST_LEAVES - 1
_AT_MOST = {"0", "2", "8", "10"}  # LightGBM's codes for "value <= threshold", which differ only for a NaN.


class _Test(NamedTuple):
    feature: str
    threshold: float
    spared: int  # The leaves that remain if the value is above the threshold.


class Ranker:
    """Reads LightGBM's text format, and answers as LightGBM would. An empty model changes nothing."""

    def __init__(self, model: str) -> None:
        header, *trees = map(_fields, model.partition("\nend of trees")[0].split("\nTree="))
        self._leaf_values = np.zeros((len(trees), MOST_LEAVES))
        tests: list[_Test] = []
        starts = [0]
        for tree, padded in zip(trees, self._leaf_values, strict=True):
            own, values = _read_tree(tree, header["feature_names"])
            padded[: len(values)] = values
            tests += own
            starts.append(len(tests))
        numbers = {name: number for number, name in enumerate(sorted({test.feature for test in tests}))}
        self._names = list(numbers)
        self._tests = (
            np.array(starts, dtype=np.int64),
            np.array([numbers[test.feature] for test in tests], dtype=np.int64),
            _rounded_down(np.array([test.threshold for test in tests])),
            np.array([test.spared for test in tests], dtype=np.uint32),
        )

    def correct(self, logits: Floats, features: Columns) -> Floats:
        columns = feature_matrix(features, self._names).T.reshape(len(self._names), len(logits))
        return logits + kernels.sum_leaves(np.ascontiguousarray(columns), *self._tests, self._leaf_values)


def feature_matrix(features: Columns, names: Sequence[str]) -> NDArray[np.float32]:
    return np.array([features[name] for name in names], dtype=np.float32).T


def _fields(section: str) -> dict[str, list[str]]:
    return {name: values.split() for name, _, values in (line.partition("=") for line in section.splitlines())}


def _read_tree(tree: dict[str, list[str]], names: list[str]) -> tuple[list[_Test], list[float]]:
    """Its tests, and its leaves' values from left to right. A child below zero is the complement of a leaf's number."""
    if set(tree["decision_type"]) - _AT_MOST:
        raise ValueError("a tree may only compare a feature with a threshold")
    tests: list[_Test] = []
    values: list[float] = []

    def visit(node: int) -> None:
        if len(values) == MOST_LEAVES:
            raise ValueError(f"a tree may have at most {MOST_LEAVES} leaves")
        if node < 0:
            values.append(float(tree["leaf_value"][~node]))
            return
        before = len(values)
        visit(int(tree["left_child"][node]))
        spared = ALL_LEAVES ^ ((1 << len(values)) - (1 << before))
        tests.append(_Test(names[int(tree["split_feature"][node])], float(tree["threshold"][node]), spared))
        visit(int(tree["right_child"][node]))

    visit(0 if tree["split_feature"] else -1)
    return tests, values


def _rounded_down(thresholds: Floats) -> NDArray[np.float32]:
    """A float32 is above a threshold just when it is above the highest float32 that is not."""
    largest = np.finfo(np.float32).max
    nearest = thresholds.clip(-largest, largest).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -largest), nearest)
