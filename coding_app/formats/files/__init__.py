"""Unpacking files, and what every reader is and is given."""

from coding_app.formats.files.containers import Unpacker, is_litter, open_zip, reporting_damage
from coding_app.formats.files.context import Choices, ReaderContext, TableSummary, Warn
from coding_app.formats.files.file_format import FileFormat, named_by_file, read_whole
from coding_app.formats.files.sample import Sample, stem, suffix

__all__ = [
    "Choices",
    "FileFormat",
    "ReaderContext",
    "Sample",
    "TableSummary",
    "Unpacker",
    "Warn",
    "is_litter",
    "named_by_file",
    "open_zip",
    "read_whole",
    "reporting_damage",
    "stem",
    "suffix",
]
