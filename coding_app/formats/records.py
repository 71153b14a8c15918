"""What the readers produce: parts of charts, whole charts, and notices about what was left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from coding_app.common.errors import InputError


class FormatError(InputError):
    """A file, or one row of it, cannot be read. The message says why and what to do."""

    def in_file(self, name: str) -> "FormatError":
        return FormatError(f"{name}: {self}")


class Mention(NamedTuple):
    """An id of a chart or encounter in a file, with the patient's id that stands beside it. Either may be empty."""

    chart_id: str
    patient_id: str


class Place(NamedTuple):
    """`row` counts a table's records from 1. `position` is where an editor shows it, such as "line 618"."""

    file: str
    row: int | None = None
    position: str = ""

    def __str__(self) -> str:
        row = f", row {self.row}" if self.row else ""
        return self.file + row + (f" ({self.position})" if self.position else "")


class Level(StrEnum):
    REFUSED = "file refused"
    SKIPPED = "skipped"
    CODE_LEFT_OUT = "code left out"
    WARNING = "warning"
    SUMMARY = "summary"


@dataclass(frozen=True)
class Notice:
    place: Place
    level: Level
    message: str
    chart_id: str = ""

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place.file else self.message


Notify = Callable[[Notice], None]


class Change(StrEnum):
    """How a note bears on the other notes of its chart."""

    WHOLE = "whole"  # A row that is a chart by itself.
    ORIGINAL = "original"
    ADDENDUM = "addendum"
    REPLACEMENT = "replacement"
    CANCELLATION = "cancellation"


@dataclass
class Part:
    """What one row, message or document says about a chart: a note, codes, facts about the patient, or several."""

    place: Place
    id: str = ""
    text: str | None = field(default=None, repr=False)
    codes: list[str] = field(default_factory=list)
    encounter: str = ""
    patient_id: str = ""
    age: int | None = None
    sex: str | None = None
    birth_date: str = ""  # As written: whether the day comes first is known only at the end of the table.
    discharge_date: str = ""
    written_date: str = ""
    order: float = 0
    change: str = Change.WHOLE
    document: str = ""
    parent_document: str = ""
    named_by_file: bool = False
    doubt: str = ""


@dataclass(frozen=True)
class Record:
    """One chart as read. Codes are dotted. Sex is "F", "M" or None. An age masked for privacy is 90.

    `encounter` and `documents` are the ids by which a later HL7 message or FHIR resource may refer to this chart.
    `pieces` are the texts that were joined. `change` says how they bear on a chart that is already stored.
    `doubt` is set when a code had to be left out, so that `codes` is not the chart's whole list.
    """

    id: str
    text: str = field(repr=False)
    codes: tuple[str, ...] = ()
    patient_id: str = ""
    age: int | None = None
    sex: str | None = None
    discharge_date: date | None = None
    encounter: str = field(default="", compare=False)
    documents: frozenset[str] = field(default=frozenset(), compare=False)
    pieces: tuple[str, ...] = field(default=(), compare=False, repr=False)
    change: str = field(default=Change.WHOLE, compare=False)
    doubt: str = field(default="", compare=False)
    place: Place = field(default=Place(""), compare=False)
