"""JSON and JSON Lines as a stream of values, and those values as the rows of a table."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import IO, Any

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Place
from coding_app.formats.tables.columns import header_strength
from coding_app.formats.tables.rows import Row
from coding_app.terminology.parsing import NumericCell

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(
    parse_float=lambda written: NumericCell(Decimal(written), "" if "e" in written.lower() else written),
    parse_int=lambda written: NumericCell(Decimal(written)),
    parse_constant=lambda written: None,
    strict=False,
)


def json_values(name: str, text: IO[str], head: str) -> Iterator[tuple[Place, Any]]:
    """Each record of the file. One that cannot be parsed comes as a FormatError, so that the rest can be read."""
    if _is_line_by_line(head):
        for number, line in enumerate(iter(lambda: _within_limit(text.readline(limits.JSON_BYTES)), ""), 1):
            if line.strip():
                try:
                    for value in _parse(line, lambda error: f"column {error.colno}"):
                        yield from ((Place(name, number), record) for record in _records(value))
                except FormatError as error:
                    yield Place(name, number), error
        return
    values = _parse(_within_limit(text.read(limits.JSON_BYTES)), lambda error: f"line {error.lineno}")
    records = [record for value in values for record in _records(value)]
    for number, record in enumerate(records, 1):
        yield Place(name, number if len(records) > 1 else None), record


def _is_line_by_line(head: str) -> bool:
    first, *others = re.split(r"[\r\n]+", head.strip(), maxsplit=20)
    if first.startswith("[") or (others and first.rstrip().endswith(("[", "{"))):
        return False
    return first.rstrip().endswith("}") or not others or any(re.match(r'\{\s*".*\}\s*$', line) for line in others)


def _within_limit(text: str) -> str:
    if len(text) >= limits.JSON_BYTES:
        raise LimitError("The size of one JSON value", limits.megabytes(limits.JSON_BYTES), "Use JSON Lines.")
    return text


def _parse(text: str, where: Callable[[json.JSONDecodeError], str]) -> list[Any]:
    values, at = [], 0
    text = text.lstrip("\ufeff").rstrip().rstrip("\x1a")
    try:
        while at < len(text):
            value, at = _DECODER.raw_decode(text, _SPACE.match(text, at).end())  # type: ignore[union-attr]
            limits.check_json_nesting(value)
            values.append(value)
    except json.JSONDecodeError as error:
        raise FormatError(f"This is not valid JSON: {error.msg.removesuffix(' at')} at {where(error)}.") from None
    except RecursionError:
        raise limits.too_deep() from None
    except ArithmeticError:
        raise FormatError("The JSON holds a number that is out of range.") from None
    return values


def _records(value: Any, depth: int = 0) -> list[Any]:
    """A list, one record, a wrapper such as {"charts": [...]}, records keyed by id, or pandas's object of columns."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not value or "resourceType" in value or depth > 3:
        return [value]
    inner = [item for item in value.values() if isinstance(item, dict | list)]
    if header_strength(list(value)) == 2:
        return _from_columns(value) if len(inner) == len(value) else [value]
    if header_strength([key for key, item in value.items() if isinstance(item, str)]):
        return [value]
    if all(isinstance(item, dict) and _is_record(item) for item in value.values()):
        return [{"id": key, **item} for key, item in value.items()]
    wrapped = [records for item in inner if (records := _records(item, depth + 1)) and isinstance(records[0], dict)]
    charts = [record for records in wrapped if _is_record(records[0]) for record in records]
    return charts or max(wrapped, key=len, default=[value])


def _is_record(item: dict[str, Any]) -> bool:
    return "resourceType" in item or bool(header_strength(list(item)))


def _from_columns(columns: dict[str, Any]) -> list[Any]:
    records: dict[Any, dict[str, Any]] = {}
    for name, cells in columns.items():
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            records.setdefault(row, {})[name] = cell
    return list(records.values())


def json_row(place: Place, value: Any) -> Row:
    if isinstance(value, FormatError):
        return Row(place, (), [], str(value))
    if not isinstance(value, dict):
        return Row(place, (), [], 'The record is not a JSON object such as {"id": …, "text": …, "codes": […]}.')
    cells: dict[str, Any] = {}
    for key, cell in value.items():  # {"patient": {"id": 7}} gives the column "patient id".
        is_nested = isinstance(cell, dict) and "code" not in cell
        cells |= {f"{key} {name}": inner for name, inner in cell.items()} if is_nested else {key: cell}
    return Row(place, tuple(storable(key)[:100] for key in cells), list(cells.values()))
