"""The stated limits. Each is far above real use, and is there so that a runaway file is refused quickly."""

from coding_app.common.errors import FormatError, TooLarge

MEGABYTE = 1024 * 1024

NOTE_CHARACTERS = 1_000_000
ID_CHARACTERS = 200
CODES_PER_CHART = 500
NOTES_PER_CHART = 2_000
ROW_CHARACTERS = 16 * MEGABYTE
DOCUMENT_BYTES = 64 * MEGABYTE
JSON_BYTES = 256 * MEGABYTE
WORKBOOK_BYTES = 1024 * MEGABYTE
IMPORT_BYTES = 8192 * MEGABYTE
PDF_PAGES = 1_000
ARCHIVE_FILES = 250_000
ARCHIVE_NESTING = 3
MARKUP_NESTING = 200
EXPANSION_RATIO = 300
EXPANSION_FLOOR_BYTES = 64 * MEGABYTE
SHEET_ROWS = 1_048_576  # Excel's own limit.
READING_SECONDS = 8
READING_SECONDS_PER_MEGABYTE = 40  # Over five times what the densest real tables need.
READING_BYTES = 2048 * MEGABYTE
READING_BYTES_PER_BYTE = 30
UPLOAD_SECONDS = 30  # A single upload is read while its request waits.
UPLOAD_ROWS = 20_000


class LimitError(FormatError, TooLarge):
    def __init__(self, what: str, limit: str, advice: str = "") -> None:
        super().__init__(what, limit, advice)

    def __str__(self) -> str:
        return "{} is over the limit of {}. {}".format(*self.args).strip()

    def in_file(self, name: str) -> "LimitError":
        what, limit, advice = self.args
        return LimitError(f"{name}: {what}", limit, advice)


def reading_seconds(size: int) -> int:
    """The processor time that reading a file of this many bytes may take, whatever its format."""
    return max(READING_SECONDS, READING_SECONDS_PER_MEGABYTE * size // MEGABYTE)


def reading_bytes(size: int) -> int:
    return READING_BYTES + READING_BYTES_PER_BYTE * size


def megabytes(size: int) -> str:
    return f"{size // MEGABYTE:,} MB"


def check_note_length(characters: int) -> None:
    if characters > NOTE_CHARACTERS:
        raise LimitError("The note's length", f"{NOTE_CHARACTERS:,} characters")


def too_deep() -> LimitError:
    return LimitError("The document's nesting", f"{MARKUP_NESTING} levels")


def check_nesting(depth: int) -> None:
    if depth > MARKUP_NESTING:
        raise too_deep()


def check_json_nesting(value: object) -> None:
    level, depth = [value], 0
    while containers := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        check_nesting(depth)
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
