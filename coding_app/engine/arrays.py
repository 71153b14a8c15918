"""Small array operations that numpy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Columns = dict[str, NDArray[Any]]


def expand_ranges(starts: Integers, ends: Integers) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every number in each range, and the range that it came from."""
    lengths = (ends - starts).astype(np.int64)
    owners = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(owners)) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths), owners


def group_max(groups: Integers, values: NDArray[Any], size: int, empty: float = 0) -> NDArray[np.float64]:
    highest = np.full(size, empty, dtype=np.float64)
    np.maximum.at(highest, groups, values.astype(np.float64))
    return highest


def best_of_each(groups: Integers, values: Floats) -> NDArray[np.int64]:
    """The row with the highest value in each group, in the order of the groups. The earliest row wins a tie."""
    order = np.lexsort((-values, groups))
    return order[np.diff(groups[order], prepend=-1) != 0]


def top(values: Floats, count: int) -> NDArray[np.int64]:
    """The places of the highest positive values, highest first."""
    places = np.flatnonzero(values > 0)
    if len(places) > count:
        places = places[values[places] >= np.partition(values[places], -count)[-count]]
    return places[np.argsort(-values[places], kind="stable")[:count]]


def find(sorted_keys: Integers, keys: Integers) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Where each key is, and whether it is there at all."""
    if not len(sorted_keys):
        return np.zeros(len(keys), dtype=np.int64), np.zeros(len(keys), dtype=bool)
    places = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return places, sorted_keys[places] == keys


def logit(probabilities: Floats) -> Floats:
    bounded = np.clip(probabilities, 1e-9, 1 - 1e-9, dtype=np.float64)
    return np.log(bounded / (1 - bounded))


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits))
