"""A code's notes from the Tabular list, gathered for reading."""

from dataclasses import dataclass
from itertools import groupby

from coding_app.terminology import CodeSystem
from coding_app.terminology.book import notes_for


@dataclass(frozen=True)
class NoteBlock:
    """The lines of one note. `above` names the code that it stands at, unless that is the code asked about."""

    kind: str
    above: str
    lines: list[str]


def note_blocks(system: CodeSystem, code: str) -> list[NoteBlock]:
    notes = notes_for(system, code) if code in system else []
    return [
        NoteBlock(kind, "" if stands_at == code else stands_at, [note.text for note in lines])
        for (stands_at, kind), lines in groupby(notes, key=lambda note: (note.code, note.kind))
    ]
