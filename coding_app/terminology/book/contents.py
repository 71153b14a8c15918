"""What a code book holds, whichever revision it is of."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

_NON_ESSENTIAL = re.compile(r"\([^()]*\)")


class IndexEntry(NamedTuple):
    """A term with all those above it, as printed. Words in parentheses are non-essential.

    In the Index, a second code is the manifestation's. In a table, there is one for each column, which may be empty.
    """

    path: tuple[str, ...]
    codes: tuple[str, ...]
    see: str = ""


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


@dataclass
class Index:
    diseases: list[IndexEntry] = field(default_factory=list)
    external_causes: list[IndexEntry] = field(default_factory=list)
    drugs: list[IndexEntry] = field(default_factory=list)
    neoplasms: list[IndexEntry] = field(default_factory=list)


def essential(term: str) -> str:
    """The term without its words in parentheses."""
    while (shorter := _NON_ESSENTIAL.sub("", term)) != term:
        term = shorter
    return " ".join(term.split()).replace(" ,", ",").strip(" ,")
