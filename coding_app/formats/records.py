"""What the readers produce: parts of charts, whole charts, and notices about what was left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from coding_app.encounter import Case, Stay


class Identity(NamedTuple):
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
    """What one row, message or document says about a chart: a note, codes, facts about the stay, or several.

    `dates` are as written, by name: whether the day comes first is known only at the end of the table. Besides those
    of a `Stay` they may hold "birth_date" and "written_date", from which the age is worked out.
    """

    place: Place
    id: str = ""
    text: str | None = field(default=None, repr=False)
    codes: list[str] = field(default_factory=list)
    encounter: str = ""
    stay: Stay = Stay()
    dates: dict[str, str] = field(default_factory=dict)
    order: float = 0
    change: Change = Change.WHOLE
    document: str = ""
    parent_document: str = ""
    named_by_file: bool = False
    doubt: str = ""

    @property
    def chart_id(self) -> str:
        return self.id or self.encounter

    @property
    def document_ids(self) -> set[str]:
        return {self.document, self.parent_document} - {""}

    def is_of_another_patient_than(self, other: "Part") -> bool:
        return len({self.stay.patient_id, other.stay.patient_id} - {""}) > 1


@dataclass(frozen=True)
class Record(Case):
    """A case as it was read, with where it came from. Its codes are dotted.

    `encounter` and `document_ids` are those by which a later HL7 message or FHIR resource may refer to this chart.
    `change` says how its documents bear on a chart that is already stored.
    `doubt` is set when a code had to be left out, so that `codes` is not the chart's whole list.
    """

    encounter: str = field(default="", compare=False)
    document_ids: frozenset[str] = field(default=frozenset(), compare=False)
    change: Change = field(default=Change.WHOLE, compare=False)
    doubt: str = field(default="", compare=False)
    place: Place = field(default=Place(""), compare=False)
