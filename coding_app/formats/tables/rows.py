"""The one shape in which CSV, XLSX and JSON hand over their rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from coding_app.formats.records import Place
from coding_app.terminology.parsing import NumericCell


class Row(NamedTuple):
    """A cell is text, a NumericCell, None, or a JSON list or object. A row with a `fault` is to be skipped."""

    place: Place
    header: tuple[str, ...]
    cells: list[Any]
    fault: str = ""


class Table(NamedTuple):
    name: str
    rows: Iterator[Row]


def name_columns(cells: list[str]) -> tuple[str, ...]:
    """Give every column a name of its own, so that the user can pick it."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join(cell.replace("\x00", "").split())[:100] or f"(column {number})"
        names[f"{name} {number}" if name in names else name] = None
    return tuple(names)


def cell_text(cell: Any) -> str:
    if isinstance(cell, NumericCell):
        return cell.shown or (f"{cell.value:f}" if abs(cell.value.adjusted()) < 40 else str(cell.value))
    return cell if isinstance(cell, str) else ""


def entries_of(cells: list[Any]) -> Iterator[Any]:
    """The entries of cells that may be JSON lists, of codes or of objects with a code."""
    for cell in cells:
        for entry in cell if isinstance(cell, list) else [cell]:
            if entry is not None:
                yield entry.get("code", entry) if isinstance(entry, dict) else entry
