"""log Φ from a table, so that prediction needs no scipy and the kernels need no erfc."""

import math
from functools import cache

import numpy as np

LOWEST = -37.0  # Φ underflows a double just below this
HIGHEST = 9.0  # and rounds to one just below this
STEPS_PER_UNIT = 256


@cache
def log_cdf_table() -> np.ndarray:
    """log Φ at LOWEST, LOWEST + 1/STEPS_PER_UNIT, ..., and one step past HIGHEST."""
    points = LOWEST + np.arange(int((HIGHEST - LOWEST) * STEPS_PER_UNIT) + 2) / STEPS_PER_UNIT
    return np.log([math.erfc(-point / math.sqrt(2)) / 2 for point in points])


def log_cdf(scores: np.ndarray) -> np.ndarray:
    """log Φ by linear interpolation, to within 2e-6."""
    table = log_cdf_table()
    position = (np.clip(scores, LOWEST, HIGHEST, dtype=np.float64) - LOWEST) * STEPS_PER_UNIT
    below = position.astype(np.intp)
    left = table[below]
    return left + (position - below) * (table[below + 1] - left)
