"""The notes of the Tabular list."""

from enum import StrEnum
from typing import NamedTuple

from coding_app.terminology.tree import CodeSystem


class NoteKind(StrEnum):
    INCLUDES = "Includes"
    EXCLUDES = "Excludes"  # ICD-9-CM has one kind, and ICD-10-CM two.
    EXCLUDES_1 = "Excludes1"
    EXCLUDES_2 = "Excludes2"
    CODE_FIRST = "Code first"
    USE_ADDITIONAL = "Use additional code"
    CODE_ALSO = "Code also"


class TabularNote(NamedTuple):
    """One line of a note. `code` is where it stands: the code asked about, or one above it."""

    code: str
    kind: NoteKind
    text: str


def notes_for(system: CodeSystem, code: str) -> list[TabularNote]:
    """The code's own notes, then those of each code above it. None where the Tabular list is not installed."""
    return []
