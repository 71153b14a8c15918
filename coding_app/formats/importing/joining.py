"""Join parts into charts: a report with its addenda, and notes with the codes and facts of their encounters.

Parts wait in an anonymous SQLite file, so memory stays flat however large the input is and whatever its order.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import Any

from coding_app.formats import limits
from coding_app.formats.context import Context
from coding_app.formats.decoding import storable
from coding_app.formats.files.sniffing import stem
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Change, FormatError, Level, Part, Place, Record
from coding_app.formats.values import DateOrder, age_on, read_date

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE notes (serial INTEGER PRIMARY KEY, chart TEXT, document TEXT, parent TEXT, part TEXT);
    CREATE TABLE texts (serial INTEGER PRIMARY KEY, text TEXT);
    CREATE TABLE extras (serial INTEGER PRIMARY KEY, key TEXT, has_codes INTEGER, part TEXT);
    CREATE TABLE matched (key TEXT PRIMARY KEY);
"""
_INDEXES = """
    CREATE INDEX by_document ON notes (document);
    CREATE INDEX by_key ON extras (key);
    UPDATE notes SET chart = coalesce((SELECT chart FROM notes AS o WHERE o.document = notes.parent), chart)
        WHERE parent IS NOT NULL;
"""
_UNSET: tuple[object, ...] = ("", None, [])
_TIE_BREAK = {Change.ADDENDUM: 1, Change.REPLACEMENT: 2, Change.CANCELLATION: 3}


class Joiner:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.count = 0
        self.stems: Counter[str] = Counter()  # How many documents have each as their id.

    def close(self) -> None:
        self._database.close()

    def add(self, part: Part) -> None:
        self.count += 1
        stored = json.dumps(
            {name: value for name, value in vars(part).items() if name != "text" and value not in _UNSET}
        )
        if part.text is None:
            key = f"e:{part.encounter}" if part.encounter else f"i:{part.id}" if part.id else f"p:{part.patient_id}"
            self._database.execute("INSERT INTO extras VALUES (?,?,?,?)", (self.count, key, bool(part.codes), stored))
            return
        if part.named_by_file and part.id == stem(part.place.file):
            self.stems[part.id] += 1
        if (text := storable(part.text)) != part.text:
            message = "The note holds NUL or broken characters; each is replaced by \ufffd."
            self._context.report(part.place, Level.WARNING, message, part.id)
        documents = [f"{part.patient_id}|{name}" if name else None for name in (part.document, part.parent_document)]
        self._database.execute(
            "INSERT INTO notes VALUES (?,?,?,?,?)", (self.count, self._chart_key(part), *documents, stored)
        )
        self._database.execute("INSERT INTO texts VALUES (?,?)", (self.count, text))

    def _chart_key(self, part: Part) -> str:
        if not part.named_by_file:
            return f"row|{part.id or part.encounter}"
        shared = part.change != Change.WHOLE and (part.encounter or part.parent_document or part.document)
        return (
            f"message|{part.patient_id}|{shared}"
            if shared and (part.patient_id or part.encounter)
            else f"file|{self.count}"
        )

    def forget_after(self, count: int) -> None:
        """Drop what came from a file that broke off: half a table of codes would make charts look complete."""
        for table in ("notes", "texts", "extras"):
            self._database.execute(f"DELETE FROM {table} WHERE serial > ?", (count,))

    def chart_count(self) -> int:
        return int(self._database.execute("SELECT count(DISTINCT chart) FROM notes").fetchone()[0])

    def records(self) -> Iterator[Record]:
        self._database.executescript(_INDEXES)
        has_code_rows = self._database.execute("SELECT 1 FROM extras WHERE has_codes").fetchone()
        uncoded = 0
        rows = self._database.execute(
            "SELECT chart, serial, part FROM notes ORDER BY min(serial) OVER (PARTITION BY chart), serial"
        )
        for _, group in groupby(rows, key=lambda row: row[0]):
            for notes in self._charts([(serial, _load(stored)) for _, serial, stored in group]):
                try:
                    record = self._record(notes)
                except FormatError as error:
                    first = notes[0][1]
                    self._context.report(first.place, Level.SKIPPED, str(error), (first.id or first.encounter)[:40])
                else:
                    uncoded += not record.codes
                    yield record
        if has_code_rows and uncoded:
            self._context.report(Place(""), Level.SUMMARY, f"Notes that match no code row: {uncoded:,}.")
        self._report_unmatched()

    def _charts(self, notes: list[tuple[int, Part]]) -> Iterable[list[tuple[int, Part]]]:
        """Rows of different files that merely share an id are different charts."""
        by_file: dict[str, list[tuple[int, Part]]] = {}
        for serial, part in notes:
            by_file.setdefault(part.place.file if part.change == Change.WHOLE else "", []).append((serial, part))
        for other in list(by_file.values())[1:]:
            message = f"The same id is also in {notes[0][1].place.file}."
            self._context.report(other[0][1].place, Level.WARNING, message, other[0][1].id)
        return by_file.values()

    def _current(self, notes: list[tuple[int, Part]]) -> tuple[list[Part], list[str]]:
        """The parts that count, and the texts that stand once replacements and repeats are taken out."""
        parts: list[Part] = []
        standing: list[Part] = []
        for serial, part in sorted(notes, key=lambda note: (note[1].order, _TIE_BREAK.get(Change(note[1].change), 0))):
            text = self._database.execute("SELECT text FROM texts WHERE serial = ?", (serial,)).fetchone()[0]
            if part.change in (Change.REPLACEMENT, Change.CANCELLATION):
                targets = {part.document, part.parent_document} - {""}
                standing = [old for old in standing if targets and not targets & {old.document, old.parent_document}]
            if parts and part.patient_id != parts[0].patient_id and part.patient_id and parts[0].patient_id:
                message = f"The same id is on {parts[0].place}, for another patient."
                self._context.report(part.place, Level.SKIPPED, message, part.id or part.encounter)
                continue
            # A short line may truly recur in a note that is stored a line a row.
            may_recur = part.order and not (part.codes or part.named_by_file) and len(text) < 200
            if any(text == old.text and not (may_recur and part.order != old.order) for old in standing):
                if set(part.codes) <= set(parts[0].codes) and not part.doubt:
                    message = f"It repeats {parts[0].place}, and is read once."
                    self._context.report(part.place, Level.SKIPPED, message, part.id or part.encounter)
                    continue
            elif standing and part.change == Change.WHOLE:
                message = f"The same id is on {parts[0].place}, with another note."
                self._context.report(part.place, Level.SKIPPED, message, part.id)
                continue
            elif text:
                standing.append(replace(part, text=text))
                if len(standing) > limits.NOTES_PER_CHART:
                    raise LimitError("The number of notes with this id", f"{limits.NOTES_PER_CHART:,}")
                limits.check_note_length(sum(len(old.text or "") for old in standing))
            parts.append(part)
        if not standing:
            raise FormatError("The document is cancelled by this or a later message.")
        if len(standing) > 1 and not parts[-1].order and not parts[0].named_by_file:
            message = f"The encounter has {len(standing)} notes; they are joined in the order of their rows."
            self._context.report(parts[0].place, Level.WARNING, message, parts[0].encounter)
        return parts, [part.text or "" for part in standing]

    def _record(self, notes: list[tuple[int, Part]]) -> Record:
        parts, texts = self._current(notes)
        first = parts[0]
        chart_id, text = first.id or first.encounter, "\n\n".join(texts)
        limits.check_note_length(len(text))
        if max(len(chart_id), len(first.patient_id), len(first.encounter)) > limits.ID_CHARACTERS:
            raise LimitError("The length of an id", f"{limits.ID_CHARACTERS} characters")
        parts += self._extras(first)
        codes: dict[str, None] = {}
        for part in parts:
            for code in part.codes:
                if code in codes and not part.named_by_file:
                    self._context.report(
                        part.place, Level.WARNING, f"{code} is given twice; it is kept once.", chart_id
                    )
                codes[code] = None
        if len(codes) > limits.CODES_PER_CHART:
            raise LimitError("The number of codes", f"{limits.CODES_PER_CHART} a chart")
        if patient_id := _first(part.patient_id for part in parts) or "":
            parts += self._load_extras([f"p:{patient_id}"])
        discharged = self._date(parts, "discharge_date")
        age = _first(part.age for part in parts)
        if age is None and (born := self._date(parts, "birth_date")):
            day = discharged or self._date(parts, "written_date")
            age = age_on(day, born) if day else None
        changes = {part.change for _, part in notes}
        return Record(
            id=chart_id,
            text=text,
            codes=tuple(codes),
            patient_id=patient_id,
            age=age,
            sex=_first(part.sex for part in parts),
            discharge_date=discharged,
            encounter=(first.encounter or first.parent_document or first.document) if first.named_by_file else "",
            documents=frozenset(name for part in parts for name in (part.document, part.parent_document) if name),
            change=_first(c for c in (Change.REPLACEMENT, Change.ORIGINAL, Change.ADDENDUM) if c in changes)
            or Change.WHOLE,
            pieces=tuple(texts),
            doubt=_first(part.doubt for part in parts) or "",
            place=first.place,
        )

    def _extras(self, note: Part) -> list[Part]:
        if note.id and note.encounter and not note.named_by_file:
            keys = [f"i:{note.id}", f"e:{note.encounter}"]
        else:
            keys = [f"{kind}:{name}" for name in {note.id, note.encounter} - {""} for kind in "ie"]
        extras = []
        for part in self._load_extras(keys):
            if part.patient_id and note.patient_id and part.patient_id != note.patient_id:
                part.doubt = f"Its encounter is given for another patient on {note.place}."
                self._context.report(part.place, Level.SKIPPED, part.doubt, part.encounter or part.id)
            else:
                extras.append(part)
        return extras

    def _load_extras(self, keys: list[str]) -> list[Part]:
        marks = ",".join("?" * len(keys))
        rows = self._database.execute(f"SELECT key, part FROM extras WHERE key IN ({marks}) ORDER BY serial", keys)
        found = rows.fetchall()
        self._database.executemany("INSERT OR IGNORE INTO matched VALUES (?)", {(key,) for key, _ in found})
        return sorted((_load(stored) for _, stored in found), key=lambda part: part.order)

    def _date(self, parts: list[Part], field: str) -> date | None:
        return _first(read_date(getattr(part, field), self.date_order(part.place.file)) for part in parts)

    def date_order(self, table: str) -> DateOrder | None:
        """The order that the table's own dates prove, or else the user's choice."""
        proven = self._context.tables[table].date_orders if table in self._context.tables else set()
        return next(iter(proven)) if len(proven) == 1 else self._context.choices.date_order

    def _report_unmatched(self) -> None:
        rows = self._database.execute(
            "SELECT part FROM extras WHERE has_codes AND key NOT IN (SELECT key FROM matched) ORDER BY serial"
        )
        count = 0
        for (stored,) in rows:
            part, count = _load(stored), count + 1
            name = (part.encounter or part.id)[:40]
            message = f"No note matches encounter {name}, which has the code {', '.join(part.codes[:30])}."
            self._context.report(part.place, Level.SKIPPED, message, name)
        if count:
            self._context.report(Place(""), Level.SUMMARY, f"Code rows that match no note: {count:,}.")


def _load(stored: str) -> Part:
    fields = json.loads(stored)
    return Part(**{**fields, "place": Place(*fields["place"])})


def _first(candidates: Iterable[Any]) -> Any:
    return next((candidate for candidate in candidates if candidate not in _UNSET), None)
