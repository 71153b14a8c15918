"""The stated limits. Each is far above real use, and is there so that a runaway file is refused quickly."""

from coding_app.formats.records import FormatError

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


class LimitError(FormatError):
    def __init__(self, what: str, limit: str, advice: str = "") -> None:
        super().__init__(f"{what} is over the limit of {limit}. {advice}".strip())


def megabytes(size: int) -> str:
    return f"{size // MEGABYTE:,} MB"


def check_note_length(characters: int) -> None:
    if characters > NOTE_CHARACTERS:
        raise LimitError("The note's length", f"{NOTE_CHARACTERS:,} characters")


def check_nesting(depth: int) -> None:
    if depth > MARKUP_NESTING:
        raise LimitError("The document's nesting", f"{MARKUP_NESTING} levels")
