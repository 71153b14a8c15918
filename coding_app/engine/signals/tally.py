"""Counts of training charts, by key."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Floats, Integers, find


@dataclass
class Tally:
    """For each sorted key, the charts in which it was seen, and those of them in which its code was assigned."""

    keys: NDArray[np.int64]
    seen: NDArray[np.int32]
    coded: NDArray[np.int32]

    @classmethod
    def of(cls, keys: Integers, is_coded: NDArray[np.bool_]) -> "Tally":
        distinct, group = np.unique(keys, return_inverse=True)
        seen, coded = np.bincount(group), np.bincount(group, is_coded)
        return cls(distinct.astype(np.int64), seen.astype(np.int32), coded.astype(np.int32))

    def look_up(self, keys: Integers) -> tuple[Floats, Floats]:
        """How often each key was seen, and coded."""
        places, known = find(self.keys, keys)
        seen, coded = np.zeros(len(keys)), np.zeros(len(keys))
        seen[known], coded[known] = self.seen[places[known]], self.coded[places[known]]
        return seen, coded
