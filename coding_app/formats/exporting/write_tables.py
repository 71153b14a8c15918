"""Exports for spreadsheets, in which everything that a user wrote stays text."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from coding_app.formats.exporting.exported import ExportedChart
from coding_app.formats.tables import FORMULA

_CHART_COLUMNS = [
    "id",
    "patient_id",
    "age",
    "sex",
    "discharge_date",
    "state",
    "finished_at",
    "synthetic",
    "code_system",
    "codes",
    "present_on_admission",
    "decisions",
    "flags",
]
# No header here is one that the readers take for codes: importing this table must not put rejected codes on charts.
_DECISION_COLUMNS = [
    "id",
    "code_system",
    "reviewed_code",
    "title",
    "position",
    "present_on_admission",
    "origin",
    "decision",
    "reason",
    "decided_by",
    "probability",
    "flags",
]
_CELL_CHARACTERS = 4_000  # Escaping makes a character up to seven, and a cell holds 32,767.
_CELL_LIMIT = 32_767
_SHEET_ROWS = 1_048_576
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
Cell = str | int | float | None


def _chart_row(chart: ExportedChart) -> list[Cell]:
    final = chart.final_codes
    return [
        chart.id,
        chart.stay.patient_id,
        chart.stay.age,
        chart.stay.sex,
        chart.stay.discharge_date.isoformat() if chart.stay.discharge_date else None,
        chart.state,
        chart.finished_at.isoformat(timespec="seconds") if chart.finished_at else None,
        "yes" if chart.is_synthetic else "no",
        chart.code_system,
        "; ".join(code.code for code in final),
        "; ".join(f"{code.code} {code.present_on_admission}" for code in final if code.present_on_admission),
        "; ".join(f"{code.decision} {code.code}" for code in chart.codes if code.decision),
        "; ".join(f"{flag} {code.code}" for code in chart.codes for flag in code.flags),
    ]


def _decision_rows(chart: ExportedChart) -> Iterator[list[Cell]]:
    for code in chart.codes:
        yield [
            chart.id,
            chart.code_system,
            code.code,
            code.title,
            code.position,
            code.present_on_admission,
            code.origin,
            code.decision,
            code.reason,
            code.decided_by,
            code.probability,
            "; ".join(code.flags),
        ]


def csv_header(names: list[str]) -> bytes:
    """The mark makes Excel read UTF-8. Rows end in a bare line feed, so that a note's own CRLF is told from them."""
    return ("\ufeff" + ",".join(names) + "\n").encode()


def csv_line(row: list[Cell]) -> bytes:
    line = io.StringIO()
    guarded = [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(guarded)
    return line.getvalue().encode()


def write_csv(charts: Iterable[ExportedChart], with_text: bool) -> Iterator[bytes]:
    yield csv_header([*_CHART_COLUMNS, "text"] if with_text else _CHART_COLUMNS)
    for chart in charts:
        yield csv_line([*_chart_row(chart), chart.text] if with_text else _chart_row(chart))


def write_decisions_csv(charts: Iterable[ExportedChart], with_text: bool) -> Iterator[bytes]:
    yield csv_header(_DECISION_COLUMNS)
    yield from (csv_line(row) for chart in charts for row in _decision_rows(chart))


class _Sheet:
    """Goes on in a new sheet when one is full."""

    def __init__(self, workbook: Any, title: str, header: list[str]) -> None:
        self._workbook, self._title, self._header = workbook, title, header
        self._start()

    def _start(self) -> None:
        self._sheet = self._workbook.create_sheet(self._title)
        self._sheet.freeze_panes = "B2"
        self._sheet.sheet_format.defaultColWidth = 20
        self._rows = 0
        self.append(list(self._header))

    def append(self, row: list[Cell]) -> None:
        from openpyxl.cell import WriteOnlyCell

        if self._rows == _SHEET_ROWS:
            self._start()
        cells = []
        for value in row:
            cell = WriteOnlyCell(self._sheet, _escaped(value) or None if isinstance(value, str) else value)
            if isinstance(value, str) and value:
                cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", bool(FORMULA.match(value))
            cells.append(cell)
        self._sheet.append(cells)
        self._rows += 1


def _escaped(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _text_cells(text: str) -> list[Cell]:
    """A note that is too long for one cell goes on in the cells to its right."""
    if len(_escaped(text).encode("utf-16-le")) // 2 <= _CELL_LIMIT:
        return [text]
    return [text[start : start + _CELL_CHARACTERS] for start in range(0, len(text), _CELL_CHARACTERS)]


def write_xlsx(charts: Iterable[ExportedChart], with_text: bool) -> Iterator[bytes]:
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    text_columns = ["text", "text_continued"] if with_text else []
    chart_sheet = _Sheet(workbook, "Charts", _CHART_COLUMNS + text_columns)
    decision_sheet = _Sheet(workbook, "Decisions", _DECISION_COLUMNS)
    for chart in charts:
        chart_sheet.append(_chart_row(chart) + (_text_cells(chart.text or "") if with_text else []))
        for row in _decision_rows(chart):
            decision_sheet.append(row)
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
