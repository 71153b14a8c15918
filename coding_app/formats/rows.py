"""The one shape in which CSV, XLSX and JSON hand over their rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from coding_app.formats.records import Place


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
