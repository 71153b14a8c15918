"""Join parts into charts: a report with its addenda, and notes with the codes and facts of their encounters."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.encounter import STAY_FACTS, Diagnosis, Document, Stay
from coding_app.formats import limits
from coding_app.formats.files import ReaderContext, stem
from coding_app.formats.importing.spool import Spool, SpooledNote
from coding_app.formats.importing.succession import Succession, in_order_written
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Change, Level, Part, Place, Record
from coding_app.formats.values import DateOrder, age_on, read_date

SHOWN_ID_CHARACTERS = 40
SHOWN_CODES = 30
# A chart bears on one that is already stored as the first of these that any of its notes does.
_WEIGHTIEST_CHANGES = (Change.REPLACEMENT, Change.ORIGINAL, Change.ADDENDUM)


class Joiner:
    def __init__(self, spool: Spool, context: ReaderContext) -> None:
        self._spool = spool
        self._context = context
        self.stems: Counter[str] = Counter()  # How many documents have each as their id.

    def add(self, part: Part) -> None:
        if part.text is None:
            self._spool.add_extra(part, _extra_key(part))
            return
        if part.named_by_file and part.id == stem(part.place.file):
            self.stems[part.id] += 1
        text = storable(part.text)
        if text != part.text:
            self._report(part, Level.WARNING, "The note holds NUL or broken characters; each is replaced by \ufffd.")
        self._spool.add_note(part, text, _chart_key(part) or f"file|{self._spool.count}")

    def records(self) -> Iterator[Record]:
        uncoded = 0
        for sharing_an_id in self._spool.notes_by_chart():
            for notes in self._apart_by_file(sharing_an_id):
                try:
                    record = self._record(notes)
                except FormatError as error:
                    first = notes[0].part
                    self._context.report(first.place, Level.SKIPPED, str(error), first.chart_id[:SHOWN_ID_CHARACTERS])
                else:
                    uncoded += not record.diagnoses
                    yield record
        if uncoded and self._spool.has_code_rows():
            self._context.report(Place(""), Level.SUMMARY, f"Notes that match no code row: {uncoded:,}.")
        self._report_unmatched()

    def date_order(self, table: str) -> DateOrder | None:
        """The order that the table's own dates prove, or else the user's choice."""
        proven = self._context.tables[table].date_orders if table in self._context.tables else set()
        return next(iter(proven)) if len(proven) == 1 else self._context.choices.date_order

    def _apart_by_file(self, notes: list[SpooledNote]) -> Iterable[list[SpooledNote]]:
        """Rows of different files that merely share an id are different charts."""
        by_file: dict[str, list[SpooledNote]] = {}
        for note in notes:
            file = note.part.place.file if note.part.change == Change.WHOLE else ""
            by_file.setdefault(file, []).append(note)
        for other in list(by_file.values())[1:]:
            self._report(other[0].part, Level.WARNING, f"The same id is also in {notes[0].part.place.file}.")
        return by_file.values()

    def _record(self, notes: list[SpooledNote]) -> Record:
        succession = self._succession(notes)
        first = succession.counted[0]
        if max(len(first.chart_id), len(first.stay.patient_id), len(first.encounter)) > limits.ID_CHARACTERS:
            raise LimitError("The length of an id", f"{limits.ID_CHARACTERS} characters")

        parts = [*succession.counted, *self._about_the_encounter(first)]
        codes = self._codes(parts, first.chart_id)
        parts += self._about_the_patient(parts)
        changes = {note.part.change for note in notes}
        record = Record(
            id=first.chart_id,
            documents=tuple(Document(note.text) for note in succession.standing),
            diagnoses=tuple(map(Diagnosis, codes)),
            stay=self._stay(parts),
            encounter=_shared_name(first) if first.named_by_file else "",
            document_ids=frozenset(name for part in parts for name in part.document_ids),
            change=next((change for change in _WEIGHTIEST_CHANGES if change in changes), Change.WHOLE),
            doubt=next((part.doubt for part in parts if part.doubt), ""),
            place=first.place,
        )
        limits.check_note_length(len(record.text))
        return record

    def _succession(self, notes: list[SpooledNote]) -> Succession:
        succession = Succession()
        for note in sorted(notes, key=lambda note: in_order_written(note.part)):
            if why_left_out := succession.take(note.part, self._spool.text_of(note)):
                self._report(note.part, Level.SKIPPED, why_left_out)
        if not succession.standing:
            raise FormatError("The document is cancelled by this or a later message.")

        first, last = succession.counted[0], succession.counted[-1]
        if len(succession.standing) > 1 and not last.order and not first.named_by_file:
            message = f"The encounter has {len(succession.standing)} notes; they are joined in the order of their rows."
            self._context.report(first.place, Level.WARNING, message, first.encounter)
        return succession

    def _about_the_encounter(self, note: Part) -> list[Part]:
        """The rows of codes and facts that name a note's id or its encounter."""
        if note.id and note.encounter and not note.named_by_file:
            keys = [f"id:{note.id}", f"encounter:{note.encounter}"]
        else:  # With one name to go by, another table may call it either.
            keys = [f"{kind}:{name}" for name in {note.id, note.encounter} - {""} for kind in ("id", "encounter")]
        extras = []
        for part in self._spool.take_extras(keys):
            if part.is_of_another_patient_than(note):
                message = f"Its encounter is given for another patient on {note.place}."
                self._context.report(part.place, Level.SKIPPED, message, part.encounter or part.id)
            else:
                extras.append(part)
        return extras

    def _about_the_patient(self, parts: list[Part]) -> list[Part]:
        patient_id = next((part.stay.patient_id for part in parts if part.stay.patient_id), "")
        return self._spool.take_extras([f"patient:{patient_id}"]) if patient_id else []

    def _codes(self, parts: list[Part], chart_id: str) -> list[str]:
        codes: dict[str, None] = {}
        for part in parts:
            for code in part.codes:
                # Every message about a stay repeats its diagnoses, so only a table's repeats are remarked on.
                if code in codes and not part.named_by_file:
                    message = f"{code} is given twice; it is kept once."
                    self._context.report(part.place, Level.WARNING, message, chart_id)
                codes[code] = None
        if len(codes) > limits.CODES_PER_CHART:
            raise LimitError("The number of codes", f"{limits.CODES_PER_CHART} a chart")
        return list(codes)

    def _stay(self, parts: list[Part]) -> Stay:
        """Each fact from the first part that gives it."""
        dates = self._dates(parts)
        worked_out: dict[str, Any] = {name: day for name, day in dates.items() if name in STAY_FACTS}
        day = dates.get("discharge_date") or dates.get("written_date")
        if day and "birth_date" in dates:
            worked_out["age"] = age_on(day, dates["birth_date"])
        return Stay().completed_by(*(part.stay for part in parts), Stay(**worked_out))

    def _dates(self, parts: list[Part]) -> dict[str, date]:
        dates: dict[str, date] = {}
        for part in parts:
            for name, written in part.dates.items():
                if name not in dates and (day := read_date(written, self.date_order(part.place.file))):
                    dates[name] = day
        return dates

    def _report_unmatched(self) -> None:
        count = 0
        for part in self._spool.unmatched_code_rows():
            count += 1
            name = (part.encounter or part.id)[:SHOWN_ID_CHARACTERS]
            message = f"No note matches encounter {name}, which has the code {', '.join(part.codes[:SHOWN_CODES])}."
            self._context.report(part.place, Level.SKIPPED, message, name)
        if count:
            self._context.report(Place(""), Level.SUMMARY, f"Code rows that match no note: {count:,}.")

    def _report(self, part: Part, level: Level, message: str) -> None:
        self._context.report(part.place, level, message, part.chart_id)


def _extra_key(part: Part) -> str:
    if part.encounter:
        return f"encounter:{part.encounter}"
    return f"id:{part.id}" if part.id else f"patient:{part.stay.patient_id}"


def _chart_key(note: Part) -> str:
    """Notes with one key are one chart. Empty for a document that stands alone."""
    if not note.named_by_file:
        return f"row|{note.chart_id}"
    is_identified = note.stay.patient_id or note.encounter
    if note.change != Change.WHOLE and is_identified and _shared_name(note):
        return f"message|{note.stay.patient_id}|{_shared_name(note)}"
    return ""


def _shared_name(note: Part) -> str:
    """What a later message would call this note's chart."""
    return note.encounter or note.parent_document or note.document
