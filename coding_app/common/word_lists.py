"""The program's own lists of words and rules: rows of cells between bars, with comments after a hash."""

from importlib.resources import files


def read_rows(package: str, name: str, columns: int = 0) -> list[list[str]]:
    """The rows of a file in a package's `data` folder. An indented line continues the row above it.

    If the number of `columns` is given, the last may hold bars of its own.
    """
    rows: list[str] = []
    for line in (files(package) / "data" / name).read_text("utf-8").splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        if line.startswith(" "):
            rows[-1] += " " + line.strip()
        else:
            rows.append(line)
    return [[cell.strip() for cell in row.split("|", columns - 1)] for row in rows]
