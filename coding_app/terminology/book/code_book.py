"""All that the coding rules ask of one code system's books."""

from functools import cached_property

from coding_app.terminology.book.books import load_index
from coding_app.terminology.book.contents import NoteKind, TabularNote
from coding_app.terminology.book.drugs import Drug, drugs_by_name
from coding_app.terminology.book.synonyms import billable_leads
from coding_app.terminology.book.tabular import names_code, notes_for
from coding_app.terminology.book.walking import Lead
from coding_app.terminology.tree import CodeSystem


class CodeBook:
    """What is not installed is empty. Each part is read on first use."""

    def __init__(self, system: CodeSystem) -> None:
        self._system = system
        self._notes: dict[str, list[TabularNote]] = {}

    @cached_property
    def drugs(self) -> dict[str, Drug]:
        return drugs_by_name(load_index(self._system.name))

    @cached_property
    def chronic_codes(self) -> frozenset[str]:
        return self._system.scheme.chronic_codes()

    def leads_to(self, code: str) -> list[Lead]:
        return self._leads.get(code, [])

    def notes(self, code: str, *kinds: NoteKind) -> list[TabularNote]:
        if code not in self._notes:
            self._notes[code] = notes_for(self._system, code)
        return [note for note in self._notes[code] if note.kind in kinds]

    def excludes(self, code: str, other: str) -> TabularNote | None:
        """The note, at the code or its category, that sends a coder from it to the other."""
        notes = self.notes(code, NoteKind.EXCLUDES, NoteKind.EXCLUDES_1)
        return next((note for note in notes if "-" not in note.code and names_code(note, other)), None)

    @cached_property
    def _leads(self) -> dict[str, list[Lead]]:
        leads: dict[str, list[Lead]] = {}
        for lead in billable_leads(self._system):
            leads.setdefault(lead.code, []).append(lead)
        return leads
