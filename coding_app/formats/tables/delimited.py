"""CSV and its kin, streamed: find the separator and the header, then read rows, and carry on after a broken one."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

from coding_app.common.decoding import streamed_text
from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.files import FileFormat, ReaderContext, Sample, suffix
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Part, Place
from coding_app.formats.tables.columns import Role, find_header, header_strength, is_data, roles_among
from coding_app.formats.tables.rows import Row, Table, name_columns
from coding_app.formats.tables.table_parts import table_parts

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SAMPLE_ROWS = 60
_MOST_LINES_READ_AGAIN = 2_000_000

csv.field_size_limit(limits.ROW_CHARACTERS)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_line: int
    padded: bool  # Written as "a, b, c".


class Delimited(FileFormat):
    def recognises(self, sample: Sample) -> bool:
        sample.refuse_if_binary()
        return find_layout(sample.name, sample.text) is not None

    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        layout = find_layout(sample.name, sample.text)
        assert layout is not None
        with streamed_text(stream) as text:
            yield from table_parts([Table(sample.name, delimited_rows(sample.name, text, layout))], context)


def find_layout(name: str, head: str) -> Layout | None:
    """None if the text is a note rather than a table, even a note with a small table in it."""
    named_as_table = suffix(name) in (".csv", ".tsv", ".tab", ".psv")
    best: tuple[tuple[int, int, float], Layout] | None = None
    for delimiter in ",\t;|":
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        rows, first_lines = [], [1]
        for row in islice(reader, _SAMPLE_ROWS):
            rows.append(row)
            first_lines.append(reader.line_num + 1)
        if (at := find_header(rows)) is None:
            continue
        header, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
        strength = header_strength(header)
        regular = sum(len(row) == len(header) for row in body) / len(body) if body else 1.0
        if _is_table(header, body, strength, regular, named_as_table, is_first=not any(map(any, rows[:at]))):
            line = next(islice(io.StringIO(head, newline=""), first_lines[at] - 1, None))
            rank = (strength, len(header), regular)
            if best is None or rank > best[0]:
                best = rank, Layout(delimiter, first_lines[at], f"{delimiter} " in line)
    return best[1] if best else None


def _is_table(
    header: list[str], body: list[list[str]], strength: int, regular: float, named_as_table: bool, is_first: bool
) -> bool:
    if len(header) == 1:
        return named_as_table and strength > 0 and is_first
    if strength == 2 and is_first and Role.TEXT in roles_among(header):
        return True
    if strength == 2:
        return named_as_table or (regular >= 0.6 if is_first else regular > 0.8 and bool(body))
    if strength == 1:
        return named_as_table or (is_first and regular > 0.8 and bool(body) and len(roles_among(header)) > 1)
    if named_as_table:
        return bool(body) and regular > 0.8
    labels = all(len(cell.split()) <= 3 and ":" not in cell for cell in header)
    holds_notes = any(len(cell) > 80 for row in body for cell in row)
    return labels and holds_notes and is_first and len(body) > 1 and regular == 1


class _Lines:
    """Feeds the CSV parser, and can go back to the second line of a record that proved to be broken."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._again: deque[str] = deque()
        self._size = 0
        self._lines_read_again = 0
        self.record: list[str] = []
        self.first = 1

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else self._text.readline(limits.ROW_CHARACTERS)
        if not line:
            raise StopIteration
        if len(line) >= limits.ROW_CHARACTERS:
            raise LimitError(f"The length of line {self.first}", f"{limits.ROW_CHARACTERS:,} characters")
        self.record.append(line)
        self._size += len(line)
        if self._size > limits.ROW_CHARACTERS:
            raise csv.Error
        return line

    def start_record(self) -> None:
        self.first += len(self.record)
        self.record, self._size = [], 0

    def rewind(self) -> None:
        self._again.extendleft(reversed(self.record))
        self.record = []

    def keep_first_line_only(self) -> None:
        self._lines_read_again += len(self.record)
        if self._lines_read_again > _MOST_LINES_READ_AGAIN:
            raise FormatError(f"Quotation marks are broken in many rows up to line {self.first}. Export it again.")
        self._again.extendleft(reversed(self.record[1:]))
        del self.record[1:]


def delimited_rows(name: str, text: IO[str], layout: Layout) -> Iterator[Row]:
    lines = _Lines(text)
    for _ in range(layout.header_line - 1):
        next(lines)
    lines.start_record()
    header_cells = next(csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True))
    header, header_line = name_columns(header_cells), lines.record[0]
    line_end = lines.record[-1][len(lines.record[-1].rstrip("\r\n")) :]
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True)
    starts_with_id = bool(roles_among(header[:1]) & {Role.ID, Role.ENCOUNTER})
    if is_data(header_cells):
        header, header_line = name_columns([""] * len(header)), ""
        lines.rewind()
    number, in_wreckage, follows_id = 0, False, False
    while True:
        lines.start_record()
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _leniently(lines, layout, len(header))
        if (cells is not None and not any(map(str.strip, cells))) or lines.record[0] == header_line:
            continue
        if in_wreckage and (cells is None or len(cells) != len(header) or not _is_id(cells[0])):
            # The rest of a broken note must not be taken for rows, and a real row must not vanish with it.
            if cells is None or len(cells) == len(header):
                fault = "This line follows a broken row, and cannot be told from the rest of that row's note."
                yield Row(Place(name, None, f"line {lines.first}"), header, [], fault)
            continue
        if follows_id and cells and '"' not in lines.record[0] and _is_prose(cells[0]):
            fault = f"This line seems to continue the note of row {number}, which is then cut short. Quote that note."
            yield Row(Place(name, None, f"line {lines.first}"), header, [], fault)
            continue
        number, follows_id = number + 1, bool(cells and starts_with_id and _is_id(cells[0]))
        place, in_wreckage = Place(name, number, f"line {lines.first}"), cells is None
        if cells is None:
            yield Row(place, header, [], 'A quotation mark is not closed, or one inside a cell is not doubled ("").')
        elif any(map(str.strip, cells[len(header) :])):
            fault = f"The row has {len(cells)} cells and the header {len(header)}. Quote cells that hold the separator."
            yield Row(place, header, [], fault)
        else:
            yield Row(place, header, [_as_typed(cell, line_end) for cell in cells[: len(header)]])


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 1 and not any(map(str.isdigit, cell))


def _is_id(cell: str) -> bool:
    return len(cell.split()) == 1 and any(map(str.isdigit, cell))


def _leniently(lines: _Lines, layout: Layout, width: int) -> list[str] | None:
    """A line that breaks the quoting rules but has one reading: padded, escaped by backslashes, or never quoted."""
    lines.keep_first_line_only()
    line = lines.record[0].rstrip("\r\n")
    unpadded = re.sub(rf'" +(?={re.escape(layout.delimiter)}|$)', '"', line.replace('\\"', '""'))
    try:
        cells = next(csv.reader([unpadded], delimiter=layout.delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        cells = line.split(layout.delimiter)
        if any(cell.count('"') % 2 for cell in cells):
            return None
    return cells if len(cells) == width else None


def _as_typed(cell: str, line_end: str) -> str:
    """Undo what saving did: the file's own line ends inside a cell, and the apostrophe before a formula."""
    if line_end in ("\r\n", "\r"):
        cell = cell.replace("\r\n", "\n").replace(line_end, "\n")
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
