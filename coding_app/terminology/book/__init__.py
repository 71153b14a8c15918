"""The words for each code, and the search through them."""

from coding_app.terminology.book.library import book_digest, book_files, book_folder
from coding_app.terminology.book.search import search_codes
from coding_app.terminology.book.synonyms import (
    INITIAL_ENCOUNTER,
    WORDING_SOURCES,
    Source,
    data_rows,
    everyday_wordings,
    sourced_wordings,
)
from coding_app.terminology.book.tabular import NoteKind, TabularNote, notes_for
from coding_app.terminology.book.words import GLUE, vague_marks

__all__ = [
    "NoteKind",
    "TabularNote",
    "book_digest",
    "book_files",
    "book_folder",
    "notes_for",
    "GLUE",
    "INITIAL_ENCOUNTER",
    "WORDING_SOURCES",
    "Source",
    "data_rows",
    "everyday_wordings",
    "search_codes",
    "sourced_wordings",
    "vague_marks",
]
