"""The engine's inner loops, compiled. Those that follow indexes from a model file check their bounds."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from coding_app.engine.arrays import Floats, Integers

ALL_LEAVES = np.iinfo(np.uint32).max

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
_checked: Any = njit(boundscheck=True, **_OPTIONS)
_unchecked: Any = njit(**_OPTIONS)
# Without numba's runtime, a helper does not count references to its arrays, which would be most of its time.
_INLINED: dict[str, Any] = {**_OPTIONS, "forceinline": True, "_nrt": False}
_helper: Any = njit(boundscheck=True, **_INLINED)


@_helper
def _weigh(terms: NDArray[np.int32], row: int, weights: NDArray[np.float32]) -> np.float32:
    """The sum over a row's eight terms. It is in numpy's order, so that a whole phrase weighs exactly its total."""

    def pair(at: int) -> Any:
        return weights[terms[row, at]] + weights[terms[row, at + 1]]

    return np.float32((pair(0) + pair(2)) + (pair(4) + pair(6)))


@_checked
def match_phrases(
    numbers: NDArray[np.int64],
    clause: NDArray[np.int64],
    reach: int,
    term_weights: NDArray[np.float32],
    anchor_starts: NDArray[np.int64],
    terms: NDArray[np.int32],
    least_weights: NDArray[np.float32],
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Where a row of `terms` has its least weight within reach of its anchor, in the same clause.

    The rows anchored on term t are `anchor_starts[t]:anchor_starts[t + 1]`. Returns the row, anchor, first place, last
    place and number of terms found of each match; and its weight here and in the whole note.
    """
    in_note, near = np.zeros(len(term_weights), np.float32), np.zeros(len(term_weights), np.float32)
    for number in numbers:
        in_note[number] = term_weights[number]

    # Most phrases fail on the note as a whole, which is far cheaper to try than each place.
    possible, possible_starts = np.empty(len(terms), np.int64), np.zeros(len(anchor_starts), np.int64)
    count = 0
    for number in range(len(term_weights)):
        for row in range(anchor_starts[number], anchor_starts[number + (in_note[number] > 0)]):
            possible[count] = row
            count += _weigh(terms, row, in_note) >= least_weights[row]
        possible_starts[number + 1] = count

    nearest = np.zeros(len(term_weights), np.int64)
    found = []
    for anchor, number in enumerate(numbers):
        for distance in range(reach, -1, -1):  # The nearest use is written last; of two as near, the earlier.
            for place in (anchor + distance, anchor - distance):
                if 0 <= place < len(numbers) and clause[place] == clause[anchor]:
                    near[numbers[place]], nearest[numbers[place]] = term_weights[numbers[place]], place
        for tried in range(possible_starts[number], possible_starts[number + 1]):
            row = possible[tried]
            weight = _weigh(terms, row, near)
            # If the rarest term is near, its own place has this match.
            if weight >= least_weights[row] and (terms[row, 0] == number or not near[terms[row, 0]]):
                first, last, count = anchor, anchor, 0
                for at in range(terms.shape[1]):
                    term = terms[row, at]
                    if near[term]:
                        first, last, count = min(first, nearest[term]), max(last, nearest[term]), count + 1
                found.append(((row, anchor, first, last, count), (weight, _weigh(terms, row, in_note))))
        for place in range(max(0, anchor - reach), min(anchor + reach + 1, len(numbers))):
            near[numbers[place]] = 0

    places, amounts = np.empty((5, len(found)), np.int64), np.empty((2, len(found)), np.float32)
    for row, (where, weighed) in enumerate(found):
        for column, value in enumerate(where):
            places[column, row] = value
        amounts[0, row], amounts[1, row] = weighed
    return places, amounts


@_unchecked
def sum_leaves(
    columns: NDArray[np.float32],
    test_starts: NDArray[np.int64],
    features: NDArray[np.int64],
    thresholds: NDArray[np.float32],
    spared: NDArray[np.uint32],
    leaf_values: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Every row's leaf in each tree, added up. `trees.Ranker` explains the arguments, and vouches for them."""
    sums, remaining = np.zeros(columns.shape[1]), np.empty(columns.shape[1], np.uint32)
    lowest = np.empty(len(sums), np.float32)
    exponents = lowest.view(np.uint32)
    for tree in range(len(leaf_values)):
        for row in range(len(sums)):
            remaining[row] = ALL_LEAVES
        for test in range(test_starts[tree], test_starts[tree + 1]):
            values, threshold, if_above = columns[features[test]], thresholds[test], spared[test]
            for row in range(len(sums)):
                remaining[row] &= if_above if values[row] > threshold else np.uint32(ALL_LEAVES)
        for row in range(len(sums)):  # Alone, the lowest bit is a power of two, so its place is its float's exponent.
            lowest[row] = np.uint32(remaining[row] & -remaining[row])
        for row in range(len(sums)):
            sums[row] += leaf_values[tree, np.uint32((exponents[row] >> 23) - 127)]
    return sums


@_checked
def sum_sparse_rows(
    starts: NDArray[np.int32],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    rows: NDArray[np.int32],
    scales: NDArray[np.float32],
    width: int,
) -> NDArray[np.float64]:
    """The sum of some rows of a compressed sparse matrix, each times its scale."""
    sums = np.zeros(width)
    for at, row in enumerate(rows):
        for cell in range(starts[row], starts[row + 1]):
            sums[columns[cell]] += values[cell] * scales[at]
    return sums


@_unchecked
def sparse_times_dense(
    starts: NDArray[np.int32], columns: NDArray[np.int32], values: NDArray[np.float32], dense: NDArray[np.float32]
) -> NDArray[np.float32]:
    """scipy has this, but built for any processor, and so without wide vector instructions."""
    product = np.zeros((len(starts) - 1, dense.shape[1]), np.float32)
    for row in range(len(product)):
        cell, end = starts[row], starts[row + 1]
        while cell + 4 <= end:  # Four at a time, since storing the sums is the slow part.
            a, b, c, d = columns[cell], columns[cell + 1], columns[cell + 2], columns[cell + 3]
            p, q, r, s = values[cell], values[cell + 1], values[cell + 2], values[cell + 3]
            for at in range(dense.shape[1]):
                product[row, at] += p * dense[a, at] + q * dense[b, at] + r * dense[c, at] + s * dense[d, at]
            cell += 4
        for rest in range(cell, end):
            column, value = columns[rest], values[rest]
            for at in range(dense.shape[1]):
                product[row, at] += value * dense[column, at]
    return product


def best_of_each(groups: Integers, values: Floats) -> NDArray[np.int64]:
    """The row with the highest value in each group, in the order of the groups. The earliest row wins a tie."""
    return _best_rows(np.argsort(groups), groups.astype(np.int64), values.astype(np.float64))


@_unchecked
def _best_rows(order: NDArray[np.int64], groups: NDArray[np.int64], values: NDArray[np.float64]) -> NDArray[np.int64]:
    best, count = np.empty(len(order), np.int64), 0
    for row in order:
        rival = best[max(count - 1, 0)]
        if not count or groups[row] != groups[rival]:
            best[count] = row
            count += 1
        elif values[row] > values[rival] or (values[row] == values[rival] and row < rival):
            best[count - 1] = row
    return best[:count]
