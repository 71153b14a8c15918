"""The notes of the Tabular list, and the codes that they name."""

import re

from coding_app.terminology.book.books import load_notes
from coding_app.terminology.book.contents import TabularNote
from coding_app.terminology.tree import CodeSystem

_CODE = r"[A-Z]?\d[0-9A-Z]{1,2}(?:\.[0-9A-Z]{0,4})?"
_REFERENCE = re.compile(rf"(?<![\w.])({_CODE})-?(?:-({_CODE}))?")
_IN_PARENTHESES = re.compile(r"\(([^()]*)\)")


def notes_for(system: CodeSystem, code: str) -> list[TabularNote]:
    """The code's own notes, then those of each code above it. None where the Tabular list is not installed."""
    notes = load_notes(system.name)
    return [note for place in reversed(system.path(code)) for note in notes.get(place, ())]


def names_code(note: TabularNote, code: str) -> bool:
    """Whether a code is among those in the note's parentheses, or within one of their ranges."""
    for listed in _IN_PARENTHESES.findall(note.text):
        for first, last in _REFERENCE.findall(listed):
            first, last = first.rstrip("."), (last or first).rstrip(".")
            if len(first) >= 3 and first <= code and code[: len(last)] <= last:
                return True
    return False
