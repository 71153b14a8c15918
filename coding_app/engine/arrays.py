"""Small array operations that numpy lacks."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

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


def top(values: Floats, count: int) -> NDArray[np.int64]:
    """The places of the highest positive values, highest first."""
    places = np.flatnonzero(values > 0)
    if len(places) > count:
        places = places[values[places] >= np.partition(values[places], -count)[-count]]
    return places[np.argsort(-values[places], kind="stable")[:count]]


def find(sorted_keys: Integers, keys: Integers) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Where each key is, and whether it is there at all."""
    if not len(sorted_keys):
        return np.zeros(keys.shape, dtype=np.int64), np.zeros(keys.shape, dtype=bool)
    places = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return places, sorted_keys[places] == keys


def among(values: Integers, wanted: Integers | Sequence[int]) -> NDArray[np.bool_]:
    """`np.isin`, in a fraction of its time on small arrays."""
    return find(np.sort(wanted), values)[1]


def logit(probabilities: Floats) -> Floats:
    bounded = np.clip(probabilities, 1e-9, 1 - 1e-9, dtype=np.float64)
    return np.log(bounded / (1 - bounded))


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits))


def aligned(owners: Integers, columns: Columns, nodes: Integers) -> Columns:
    """Columns that belong to sorted `owners`, laid out for `nodes`, with 0 for a node that has none."""
    places, known = find(owners, nodes)
    table = np.zeros((len(columns), len(nodes)))
    table[:, known] = np.array(list(columns.values()))[:, places[known]]
    return dict(zip(columns, table, strict=True))


def aligned_rows(owners: Integers, rows: Integers, nodes: Integers) -> NDArray[np.int64]:
    """Row numbers that belong to sorted `owners`, laid out for `nodes`, with -1 for a node that has none."""
    places, known = find(owners, nodes)
    laid_out = np.full(len(nodes), -1)
    laid_out[known] = rows[places[known]]
    return laid_out


def sparse_rows(
    rows: Iterable[tuple[Integers, ArrayLike]], cells: int, width: int, dtype: DTypeLike = np.float32
) -> "csr_array":
    """A sparse matrix from each row's columns and values, without a second copy of them."""
    from scipy.sparse import csr_array

    columns, values, starts = np.empty(cells, np.int32), np.empty(cells, dtype), [0]
    for row_columns, row_values in rows:
        first, after = starts[-1], starts[-1] + len(row_columns)
        columns[first:after], values[first:after] = row_columns, row_values
        starts.append(after)
    return csr_array((values, columns, np.array(starts, np.int32)), shape=(len(starts) - 1, width))


def indicators(rows: Sequence[Integers | Sequence[int]], width: int, dtype: DTypeLike = np.float64) -> "csr_array":
    """A sparse matrix with a one in each row's listed columns."""
    distinct = [np.unique(np.asarray(row, np.int32)) for row in rows]
    return sparse_rows(((columns, 1) for columns in distinct), sum(map(len, distinct)), width, dtype)
