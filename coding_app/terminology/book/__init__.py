"""The words for each code, and the search through them."""

from coding_app.terminology.book.code_book import CodeBook
from coding_app.terminology.book.contents import NoteKind, TabularNote
from coding_app.terminology.book.drugs import Drug, Intent
from coding_app.terminology.book.library import book_digest, book_files, book_folder
from coding_app.terminology.book.search import search_codes
from coding_app.terminology.book.synonyms import (
    INITIAL_ENCOUNTER,
    SOURCE_DOUBT,
    WORDING_SOURCES,
    Source,
    data_rows,
    everyday_wordings,
    plainest_leaf,
    sourced_wordings,
)
from coding_app.terminology.book.tabular import names_code, notes_for
from coding_app.terminology.book.words import GLUE, vague_marks, vagueness

__all__ = [
    "GLUE",
    "INITIAL_ENCOUNTER",
    "SOURCE_DOUBT",
    "WORDING_SOURCES",
    "CodeBook",
    "Drug",
    "Intent",
    "NoteKind",
    "Source",
    "TabularNote",
    "book_digest",
    "book_files",
    "book_folder",
    "data_rows",
    "everyday_wordings",
    "names_code",
    "notes_for",
    "plainest_leaf",
    "search_codes",
    "sourced_wordings",
    "vague_marks",
    "vagueness",
]
