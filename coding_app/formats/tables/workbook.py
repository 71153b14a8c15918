"""The sheets of an XLSX workbook as tables. Numbers keep the way that their cells show them."""

import re
import warnings
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.files import FileFormat, ReaderContext, Sample, open_zip
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Part, Place
from coding_app.formats.tables.columns import find_header, is_data
from coding_app.formats.tables.rows import Row, Table, name_columns
from coding_app.formats.tables.table_parts import table_parts
from coding_app.terminology.parsing import NumericCell

_DAMAGED = "This workbook is damaged. Save it again as XLSX or CSV."
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FIXED_DIGITS = re.compile(r"[#,]*(0+)(?:\.(0+))?(?:_.|;.*)*")


class Workbook(FileFormat):
    def recognises(self, sample: Sample) -> bool:
        return "xl/workbook.xml" in sample.members

    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        return table_parts(_tables(sample.name, stream), context)


def _tables(name: str, stream: IO[bytes]) -> Iterator[Table]:
    import openpyxl

    if sum(member.file_size for member in open_zip(stream).infolist()) > limits.WORKBOOK_BYTES:
        raise LimitError("The workbook's expanded size", limits.megabytes(limits.WORKBOOK_BYTES), "Save it as CSV.")
    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles, or quote cells.
    try:
        sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False).worksheets
    except MemoryError:
        raise
    except Exception:  # openpyxl meets damage with errors of every type.
        raise FormatError(_DAMAGED) from None
    for sheet in sheets:
        table_name = f"{name} [{sheet.title}]" if len(sheets) > 1 else name
        yield Table(table_name, _rows(table_name, sheet))


def _rows(name: str, sheet: Any) -> Iterator[Row]:
    filled = _filled_rows(sheet)
    first = list(islice(filled, 60))
    labels = [[cell if isinstance(cell, str) else "" if cell is None else "000" for cell in row] for _, row in first]
    if (at := find_header(labels)) is None:
        return
    has_header = not is_data(labels[at])
    header = name_columns(labels[at] if has_header else [""] * len(labels[at]))
    for number, (sheet_row, cells) in enumerate(chain(first[at + has_header :], filled), 1):
        padding = [None] * (len(header) - len(cells))
        yield Row(Place(name, number, f"sheet row {sheet_row}"), header, cells + padding)


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut the sheet short.
    try:
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > limits.SHEET_ROWS:
                raise LimitError("The sheet's length", f"{limits.SHEET_ROWS:,} rows", "Delete the rows past its data.")
            cells = [_value(cell) for cell in row]
            if any(cell.strip() if isinstance(cell, str) else cell for cell in cells):
                yield number, cells
    except (FormatError, MemoryError):
        raise
    except Exception:
        raise FormatError(_DAMAGED) from None


def _value(cell: Any) -> str | NumericCell | None:
    value = cell.value
    if value is None:
        return None
    if isinstance(value, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if not (digits := _FIXED_DIGITS.fullmatch(cell.number_format or "")):
        return NumericCell(number)
    decimals = len(digits[2] or "")
    shown = f"{number:0{len(digits[1]) + bool(decimals) + decimals}.{decimals}f}"
    return NumericCell(number, shown if Decimal(shown) == number else "")  # A format that rounds would hide a digit.
