"""Reading the installed code books. What is read is cached, under a name that changes with the files."""

import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from defusedxml.ElementTree import fromstring, parse

from coding_app.common.caching import Sources, cached_json
from coding_app.terminology.book.contents import Index, IndexEntry, NoteKind, TabularNote
from coding_app.terminology.book.library import book_digest, book_files
from coding_app.terminology.book.rtf_books import read_rtf_index, read_rtf_notes
from coding_app.terminology.book.xml_books import INDEX_ROOT, read_xml_index, read_xml_notes
from coding_app.terminology.systems import CODE_SET_SOURCES, SCHEMES

_READERS = ("books", "contents", "rtf", "rtf_books", "xml_books")
_SOURCES = Sources(tuple(f"coding_app/terminology/book/{name}.py" for name in _READERS), CODE_SET_SOURCES.packages)
_OPENING_BYTES = 1000


def load_index(system_name: str) -> Index:
    """Empty if it is not installed."""
    if not (digest := book_digest(system_name)):
        return Index()
    parts = cached_json(f"{system_name}-{digest}-index.json", _SOURCES, lambda: vars(_read_index(system_name)))
    return Index(
        **{
            name: [IndexEntry(tuple(path), tuple(codes), see) for path, codes, see in rows]
            for name, rows in parts.items()
        }
    )


def load_notes(system_name: str) -> dict[str, list[TabularNote]]:
    """By the code at which each stands."""
    return _load_notes(system_name, book_digest(system_name))


@lru_cache(maxsize=2)
def _load_notes(system_name: str, digest: str) -> dict[str, list[TabularNote]]:
    notes: dict[str, list[TabularNote]] = {}
    if digest or SCHEMES[system_name].tabular_file():
        rows = cached_json(f"{system_name}-{digest}-notes.json", _SOURCES, lambda: list(_read_notes(system_name)))
        for code, kind, text in rows:
            notes.setdefault(code, []).append(TabularNote(code, NoteKind(kind), text))
    return notes


def _read_index(system_name: str) -> Index:
    if books := _rtf_books(system_name):
        return read_rtf_index(books)
    documents = (data for _, data in _members(system_name, ".xml") if INDEX_ROOT.encode() in data[:_OPENING_BYTES])
    return read_xml_index(map(fromstring, documents))


def _read_notes(system_name: str) -> Iterator[TabularNote]:
    """A Tabular list that came with the code set is of the same year, which a fetched one need not be."""
    if path := SCHEMES[system_name].tabular_file():
        return read_xml_notes(parse(path).getroot())
    return read_rtf_notes(_rtf_books(system_name).get("dtab", b""))


def _rtf_books(system_name: str) -> dict[str, bytes]:
    return {re.sub(r"\d+$", "", stem): data for stem, data in _members(system_name, ".rtf")}


def _members(system_name: str, suffix: str) -> Iterator[tuple[str, bytes]]:
    for path in book_files(system_name):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                member = PurePosixPath(name.lower())
                if member.suffix == suffix:
                    yield member.stem, archive.read(name)
