"""Turn the rows of a table into parts of charts, whatever kind of file the table came from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.encounter import Stay
from coding_app.formats import values
from coding_app.formats.files import ReaderContext, stem
from coding_app.formats.records import Change, Level, Part, Place
from coding_app.formats.tables.columns import Role, code_column_order, plain
from coding_app.formats.tables.rows import Row, Table, cell_text, entries_of
from coding_app.formats.tables.survey import FACTS, PROCEDURE, Survey
from coding_app.terminology.parsing import NumericCell, ParsedCodes, parse_code_list, parse_codes

_SAMPLE_ROWS = 200
_ADDENDUM_RANK = 1e12  # Puts every addendum after every report.


def table_parts(tables: Iterable[Table], context: ReaderContext) -> Iterator[Part]:
    """A workbook may have sheets of other things beside its charts, so it is refused only if no sheet serves."""
    refusals: dict[str, FormatError] = {}
    served = False
    for table in tables:
        reader = TableReader(table, context)
        if reader.is_empty:
            continue
        try:
            yield from reader.parts()
            served = True
        except FormatError as error:
            if table.name not in context.tables or context.tables[table.name].usable:
                raise
            refusals[table.name] = error
    if not served:
        raise next(iter(refusals.values()), FormatError("The table is empty: it has no rows under its header."))
    for name in refusals:
        context.report(Place(name), Level.SUMMARY, "The sheet is not read: it has no column of notes or codes.")


class _Columns:
    """Where each role stands in one header. The records of a JSON file may each have their own."""

    def __init__(self, header: tuple[str, ...], roles: dict[str, Role]) -> None:
        self.at = {roles[name]: index for index, name in reversed(list(enumerate(header)))}
        self.named = {plain(name): index for index, name in enumerate(header)}
        self.texts = [index for index, name in enumerate(header) if roles[name] == Role.TEXT]
        codes = [index for index, name in enumerate(header) if roles[name] == Role.CODES]
        self.codes = sorted(codes, key=lambda index: code_column_order(header[index]))
        self.is_mimic3 = {"hadmid", "category"} <= self.named.keys() and bool(
            {"iserror", "description"} & self.named.keys()
        )

    def get(self, row: Row, key: Role | str) -> str:
        """The cell with this role, or under this plain header."""
        index = self.at.get(key) if isinstance(key, Role) else self.named.get(key)
        return storable(cell_text(row.cells[index]).strip()) if index is not None and index < len(row.cells) else ""


class TableReader:
    def __init__(self, table: Table, context: ReaderContext) -> None:
        self._name, self._context = table.name, context
        self._sample = list(islice(table.rows, _SAMPLE_ROWS))
        self._rows = chain(self._sample, table.rows)
        self._survey = Survey(table.name, self._sample, context)
        self._summary, self._found = self._survey.summary, self._survey.found
        self._left_out: Counter[str] = Counter()
        self._columns = lru_cache(maxsize=256)(lambda header: _Columns(header, self._survey.roles(header)))
        self._parse_cell = lru_cache(maxsize=50_000)(lambda cell: parse_codes(cell, context.system))

    @property
    def is_empty(self) -> bool:
        return not self._sample

    def parts(self) -> Iterator[Part]:
        if all(row.fault for row in self._sample) and len(self._sample) < _SAMPLE_ROWS:
            raise FormatError(f"No row can be read. Row {self._sample[0].place.row or 1}: {self._sample[0].fault}")
        self._context.tables[self._name] = self._summary
        if self._survey.is_switched_off():
            self._report(Level.SUMMARY, "The table is left out, as every column is set to be ignored.")
            return
        if self._survey.holds_procedures():
            self._report_procedures()
            return
        for remark in self._survey.check():
            self._report(Level.SUMMARY, remark)
        for row in self._rows:
            self._summary.rows += 1
            try:
                if part := self._part(row):
                    yield part
            except FormatError as error:
                self._context.report(row.place, Level.SKIPPED, str(error), self._row_id(row))
        for reason, count in self._left_out.items():
            self._report(Level.SUMMARY, f"{count:,} {'row' if count == 1 else 'rows'} left out: {reason}.")

    def _report(self, level: Level, message: str) -> None:
        self._context.report(Place(self._name), level, message)

    def _report_procedures(self) -> None:
        for row in self._rows:
            self._summary.rows += 1
            self._identify(row, self._columns(row.header))
        codes = [re.sub(r"^(\d\d)(\d\d?)$", r"\1.\2", code)[:8] for code in dict.fromkeys(self._survey.procedures())]
        self._summary.roles = dict.fromkeys(self._summary.roles, str(Role.IGNORED))
        self._report(
            Level.SKIPPED,
            f"This is a table of procedures ({', '.join(codes[:5])}), not of diagnoses. "
            f"Its {self._summary.rows:,} rows are left out.",
        )

    def _row_id(self, row: Row) -> str:
        columns = self._columns(row.header)
        return (columns.get(row, Role.ID) or _key(columns.get(row, Role.ENCOUNTER)))[:40]

    def _identify(self, row: Row, columns: _Columns) -> Part:
        part = Part(
            row.place,
            id=columns.get(row, Role.ID),
            encounter=_key(columns.get(row, Role.ENCOUNTER)),
            stay=Stay(_key(columns.get(row, Role.PATIENT))),
        )
        self._context.mention(part.id, part.encounter, patient_id=part.stay.patient_id)
        return part

    def _part(self, row: Row) -> Part | None:
        if row.fault:
            raise FormatError(row.fault)
        columns = self._columns(row.header)
        part = self._identify(row, columns)
        if self._is_filtered_out(row, columns):
            return None
        is_chart = bool(self._found & {Role.TEXT, Role.CODES})
        if not self._found & {Role.ID, Role.ENCOUNTER} and is_chart:
            part.id = part.stay.patient_id or stem(self._name) + (f"-{row.place.row}" if len(self._sample) > 1 else "")
        if not (part.id or part.encounter or (part.stay.patient_id and not is_chart)):
            raise FormatError("The row has no id.")
        if Role.TEXT in self._found:
            self._read_note(row, columns, part)
        if order := columns.get(row, Role.ORDER) or (columns.is_mimic3 and columns.get(row, "rowid")):
            part.order += self._value(part, "sequence number", order, _sequence_number) or 0
        elif part.text is None:
            part.order = _ADDENDUM_RANK
        if columns.codes and self._is_this_code_system(row, columns, part):
            self._read_codes(row, columns, part)
        if not FACTS.isdisjoint(columns.at):
            self._read_facts(row, columns, part)
        if len(row.cells) < len(row.header) and len(row.cells) <= min(columns.codes, default=-1):
            self._context.report(row.place, Level.WARNING, "The row ends before its codes.", part.id)
        return part

    def _is_filtered_out(self, row: Row, columns: _Columns) -> bool:
        if Role.TEXT not in self._found:
            return False
        if (columns.is_mimic3 and columns.get(row, "category").lower() != "discharge summary") or (
            "noteseq" in columns.named and columns.get(row, "notetype") in ("RR", "AR")
        ):
            self._left_out["not discharge summaries"] += 1
            return True
        if columns.get(row, "iserror").lower() in ("1", "1.0", "true", "y", "yes"):
            self._left_out["marked as errors"] += 1
            raise FormatError("The note is marked as an error (ISERROR).")
        return False

    def _read_note(self, row: Row, columns: _Columns, part: Part) -> None:
        cells = [row.cells[index] for index in columns.texts if index < len(row.cells) and row.cells[index]]
        if not all(isinstance(cell, str) for cell in cells):
            raise FormatError("The note is not text.")
        part.text = "\n\n".join(cells)
        if (continued := columns.at.get(Role.TEXT_CONTINUED)) is not None:
            part.text += "".join(map(cell_text, row.cells[continued:]))
        if not part.text.strip():
            raise FormatError("The note is empty.")
        if Role.ORDER in columns.at or (part.encounter and not part.id):
            part.change = Change.ORIGINAL
        if columns.get(row, "description").lower() == "addendum" or columns.get(row, "notetype") == "AD":
            part.order = _ADDENDUM_RANK

    def _is_this_code_system(self, row: Row, columns: _Columns, part: Part) -> bool:
        if self._context.system.scheme.has_free_labels:
            return True
        label = columns.get(row, Role.CODE_SYSTEM).lower()
        if part.text is None and PROCEDURE.search(label + " " + columns.get(row, "type").lower()):
            self._left_out["procedures, not diagnoses"] += 1
            return False
        version = "10" if "10" in label else "9" if "9" in label else ""
        version = version or self._survey.version_of(columns.get(row, Role.CODES))
        if version in self._context.system.name:
            return True
        reason = f"ICD-{version} codes, and these charts are in {self._context.system.label}"
        part.doubt = f"Its codes are {reason}."
        if part.text is None:
            self._left_out[reason] += 1
        else:
            self._context.report(row.place, Level.CODE_LEFT_OUT, part.doubt, part.id)
        return False

    def _read_codes(self, row: Row, columns: _Columns, part: Part) -> None:
        cells = [row.cells[index] for index in columns.codes if index < len(row.cells) and row.cells[index]]
        if len(cells) == 1 and isinstance(cells[0], str) and len(cells[0]) < 10_000:
            parsed: ParsedCodes = self._parse_cell(storable(cells[0]))
        else:
            entries = list(entries_of(cells))
            if not all(isinstance(entry, str | NumericCell) for entry in entries):
                raise FormatError('The codes are not a list of strings such as ["428.0", "401.9"].')
            cleaned = (storable(entry) if isinstance(entry, str) else entry for entry in entries)
            parsed = parse_code_list(cleaned, self._context.system)
        self._context.add_parsed(part, parsed)

    def _read_facts(self, row: Row, columns: _Columns, part: Part) -> None:
        age = self._value(part, "age", columns.get(row, Role.AGE), values.read_age)
        sex = self._value(part, "sex", columns.get(row, Role.SEX), values.read_sex)
        part.stay = replace(part.stay, age=age, sex=sex)
        part.dates["birth_date"] = self._value(part, "birth date", columns.get(row, Role.BIRTH_DATE), self._date) or ""
        part.dates["discharge_date"] = (
            self._value(part, "date", columns.get(row, Role.DISCHARGE_DATE), self._date) or ""
        )
        anchor_age, year = columns.get(row, "anchorage"), columns.get(row, "anchoryear")
        if re.fullmatch(r"\d{1,3} \d{4}", f"{anchor_age} {year}"):  # MIMIC-IV gives the age in one year.
            part.dates["birth_date"] = f"{int(year) - int(anchor_age)}-01-01"

    def _date(self, written: str) -> str:
        readings = values.date_readings(written)
        if len(readings) == 1:
            self._summary.date_orders.update(readings)
        elif len(set(readings.values())) > 1:
            self._summary.ambiguous_date = self._summary.ambiguous_date or written[:10]
        return written

    def _value(self, part: Part, what: str, written: str, read: Callable[[str], Any]) -> Any:
        try:
            return None if written.lower() in values.MISSING else read(written)
        except ValueError:
            quoted = f' "{written}"' if len(written) <= 20 else ""
            message = f"The {what}{quoted} is not understood; it is left empty."
            self._context.report(part.place, Level.WARNING, message, part.id or part.encounter)
            return None


def _key(written: str) -> str:
    """pandas writes a column of whole numbers with gaps as 142345.0."""
    if written.lower() in values.MISSING:
        return ""
    return written[:-2] if written.endswith(".0") and written[:-2].isdigit() else written


def _sequence_number(written: str) -> float:
    if not re.fullmatch(r"\d{1,11}([.,]\d+)?", written):
        raise ValueError
    return float(Decimal(written.replace(",", ".")))
