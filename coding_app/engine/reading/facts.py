"""What a note says of the things that it names: how sure they are, whose they are, and when."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Certainty(IntEnum):
    """Here and below: where cues overlap, the higher one holds."""

    AFFIRMED = 0
    UNCERTAIN = 1
    HYPOTHETICAL = 2
    NEGATED = 3
    RULED_OUT = 4  # Negated, and overriding earlier suspicion too.


class Subject(IntEnum):
    PATIENT = 0
    FAMILY = 1
    OTHER = 2


class Time(IntEnum):
    CURRENT = 0
    PAST = 1


class Assertion(IntEnum):
    """The weightiest of the three facts, which is what a page shows. Saved rankers hold these numbers."""

    AFFIRMED = 0
    HISTORICAL = 1
    UNCERTAIN = 2
    FAMILY = 3
    HYPOTHETICAL = 4
    NEGATED = 5
    RULED_OUT = 6


_OF_CERTAINTY = np.array([Assertion[certainty.name] for certainty in Certainty])
_OF_SUBJECT = np.array([Assertion.AFFIRMED, Assertion.FAMILY, Assertion.HYPOTHETICAL])
_OF_TIME = np.array([Assertion.AFFIRMED, Assertion.HISTORICAL])


@dataclass(frozen=True)
class Facts:
    """A column for each of some tokens, terms or mentions. The rows are certainty, subject and time."""

    table: NDArray[np.int8]

    @property
    def certainty(self) -> NDArray[np.int8]:
        return self.table[0]

    @property
    def subject(self) -> NDArray[np.int8]:
        return self.table[1]

    @property
    def time(self) -> NDArray[np.int8]:
        return self.table[2]

    @cached_property
    def assertion(self) -> NDArray[np.int64]:
        return np.maximum(np.maximum(_OF_CERTAINTY[self.certainty], _OF_SUBJECT[self.subject]), _OF_TIME[self.time])

    @cached_property
    def is_present(self) -> NDArray[np.bool_]:
        """Said of this patient, now or earlier, and neither denied nor only feared."""
        return (self.subject == Subject.PATIENT) & (self.certainty <= Certainty.UNCERTAIN)

    def take(self, columns: NDArray[np.integer[Any]]) -> "Facts":
        return Facts(self.table.take(columns, axis=1))

    def merged_with(self, other: "Facts") -> "Facts":
        return Facts(np.maximum(self.table, other.table))
