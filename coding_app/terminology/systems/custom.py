"""A user's own tree of labels, read from a table."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from coding_app.common.decoding import decode
from coding_app.common.errors import InputError
from coding_app.terminology.scheme import Entry, Scheme
from coding_app.terminology.tree import CodeSystem

HEADER = ("code", "parent", "description")


class Custom(Scheme):
    name = "custom"
    label = "the custom hierarchy"
    has_free_labels = True


CUSTOM = Custom()


def read_hierarchy(path: Path) -> CodeSystem:
    """Read a table of `code`, `parent` and `description`, with rows in any order."""
    rows: dict[str, Entry] = {}
    for line, entry in _hierarchy_rows(path):
        if not entry.code:
            raise InputError(f"{path.name}, line {line}: the code is empty.")
        if rows.setdefault(entry.code, entry) != entry:
            raise InputError(f"{path.name}, line {line}: {entry.code} is listed twice. A code has one parent.")
    if not rows:
        raise InputError(f"{path.name} lists no codes.")
    children: dict[str, list[Entry]] = {}
    for entry in rows.values():
        if entry.parent and entry.parent not in rows:
            raise InputError(f"{path.name}: the parent of {entry.code}, {entry.parent}, is not listed as a code.")
        children.setdefault(entry.parent, []).append(entry)
    ordered = children.pop("", [])
    for entry in ordered:
        ordered += children.pop(entry.code, [])
    if children:
        raise InputError(f"{path.name}: the parents of {next(iter(children))} go round in a circle.")
    return CodeSystem.from_entries(CUSTOM, ordered)


def _hierarchy_rows(path: Path) -> Iterator[tuple[int, Entry]]:
    text = decode(path.read_bytes())
    for delimiter in "\t,;|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)
        columns: list[int] = []
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                names = [cell.lower() for cell in cells]
                if columns and any(cells):
                    code, parent, title = (cells[column] if column < len(cells) else "" for column in columns)
                    yield reader.line_num, Entry(code, parent, title or code, [])
                elif set(HEADER) <= set(names):
                    columns = [names.index(name) for name in HEADER]
        except csv.Error as error:
            raise InputError(f"{path.name}, line {reader.line_num}: this is not a table ({error}).") from None
        if columns:
            return
    raise InputError(f"{path.name} needs a header with the columns {', '.join(HEADER)}.")
