"""Parts wait in an anonymous SQLite file, so memory stays flat however large the input is and whatever its order."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from coding_app.encounter import Stay
from coding_app.formats.records import Change, Part, Place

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


class SpooledNote(NamedTuple):
    """A part without its text, which is fetched by the serial number."""

    serial: int
    part: Part


class Spool:
    """A note is a part with a text. An extra is one without: codes, or facts about a stay or a patient."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.count = 0

    def close(self) -> None:
        self._database.close()

    def add_note(self, part: Part, text: str, chart_key: str) -> None:
        self.count += 1
        # A document's id means something only beside its patient's.
        documents = [
            f"{part.stay.patient_id}|{name}" if name else None for name in (part.document, part.parent_document)
        ]
        row = (self.count, chart_key, *documents, _dump(part))
        self._database.execute("INSERT INTO notes VALUES (?,?,?,?,?)", row)
        self._database.execute("INSERT INTO texts VALUES (?,?)", (self.count, text))

    def add_extra(self, part: Part, key: str) -> None:
        self.count += 1
        self._database.execute("INSERT INTO extras VALUES (?,?,?,?)", (self.count, key, bool(part.codes), _dump(part)))

    def forget_after(self, count: int) -> None:
        """Drop what came from a file that broke off: half a table of codes would make charts look complete."""
        for table in ("notes", "texts", "extras"):
            self._database.execute(f"DELETE FROM {table} WHERE serial > ?", (count,))

    def chart_count(self) -> int:
        return int(self._database.execute("SELECT count(DISTINCT chart) FROM notes").fetchone()[0])

    def notes_by_chart(self) -> Iterator[list[SpooledNote]]:
        """Once all are added. A note that names a parent document is with that one."""
        self._database.executescript(_INDEXES)
        rows = self._database.execute(
            "SELECT chart, serial, part FROM notes ORDER BY min(serial) OVER (PARTITION BY chart), serial"
        )
        for _, group in groupby(rows, key=lambda row: row[0]):
            yield [SpooledNote(serial, _load(stored)) for _, serial, stored in group]

    def text_of(self, note: SpooledNote) -> str:
        return str(self._database.execute("SELECT text FROM texts WHERE serial = ?", (note.serial,)).fetchone()[0])

    def take_extras(self, keys: Sequence[str]) -> list[Part]:
        """Those under any of these keys, in their order. They count as matched from now on."""
        marks = ",".join("?" * len(keys))
        rows = self._database.execute(f"SELECT key, part FROM extras WHERE key IN ({marks}) ORDER BY serial", keys)
        found = rows.fetchall()
        self._database.executemany("INSERT OR IGNORE INTO matched VALUES (?)", {(key,) for key, _ in found})
        return sorted((_load(stored) for _, stored in found), key=lambda part: part.order)

    def has_code_rows(self) -> bool:
        return self._database.execute("SELECT 1 FROM extras WHERE has_codes").fetchone() is not None

    def unmatched_code_rows(self) -> Iterator[Part]:
        rows = self._database.execute(
            "SELECT part FROM extras WHERE has_codes AND key NOT IN (SELECT key FROM matched) ORDER BY serial"
        )
        return (_load(stored) for (stored,) in rows)


def _dump(part: Part) -> str:
    fields = vars(part) | {"text": None, "stay": part.stay.known()}
    return json.dumps({name: value for name, value in fields.items() if value})


def _load(stored: str) -> Part:
    fields = json.loads(stored)
    fields["place"] = Place(*fields["place"])
    fields["stay"] = Stay(**fields.get("stay", {}))
    fields["change"] = Change(fields["change"])
    return Part(**fields)
