"""The code books that the product reads, where they are published, and how each one's ZIP file is recognised."""

import hashlib
import zlib
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from defusedxml.ElementTree import iterparse

from coding_app.terminology.book import book_folder

PUBLISHER = "https://ftp.cdc.gov/pub/Health_Statistics/NCHS/Publications/"
MOST_UNPACKED_BYTES = 500 * 2**20
INDEX_ROOT = "ICD10CM.index"
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


@dataclass(frozen=True)
class Book(ABC):
    system: str
    title: str
    file_name: str  # It is always installed under this name, so that one edition replaces another by rename.
    address: str  # Beneath the publisher's.

    @property
    def path(self) -> Path:
        return book_folder(self.system) / self.file_name

    def edition_in(self, path: Path) -> str | None:
        """The edition of this book that the file holds, if it holds one and is whole. A later one sorts higher."""
        with suppress(*_DAMAGE), ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                return None
            edition = self._edition(archive)
            if edition is not None and archive.testzip() is None:
                return edition
        return None

    @abstractmethod
    def _edition(self, archive: ZipFile) -> str | None: ...


@dataclass(frozen=True)
class FinalBook(Book):
    """ICD-9-CM is no longer revised, so each book has one checksum: of its RTF file, however that was zipped."""

    sha256: str

    def _edition(self, archive: ZipFile) -> str | None:
        for name in archive.namelist():
            if name.lower().endswith(".rtf") and hashlib.sha256(archive.read(name)).hexdigest() == self.sha256:
                return "2012"
        return None


class YearlyIndex(Book):
    """ICD-10-CM's files change their names from year to year, and keep their root elements."""

    def _edition(self, archive: ZipFile) -> str | None:
        for name in archive.namelist():
            if name.lower().endswith(".xml"):
                with archive.open(name) as member:
                    if (year := _index_year(member)) is not None:
                        return year
        return None


def _index_year(member: IO[bytes]) -> str | None:
    """None if this is not an Index, and empty if it is one that does not open with its year."""
    with suppress(ParseError, ValueError):
        events = iterparse(member, events=("start", "end"))
        _, root = next(events)
        if root.tag == INDEX_ROOT:
            first = next(element for event, element in events if event == "end")
            return (first.text or "").strip() if first.tag == "version" else ""
    return None


def _icd9(title: str, file_name: str, sha256: str) -> Book:
    return FinalBook("icd9cm", f"ICD-9-CM {title}", file_name, f"ICD9-CM/2011/{file_name}", sha256)


BOOKS = (
    _icd9("Index", "Dindex12.zip", "8d90397235420f7f8dbc4e68c5a0aa5f2a68682711db259d64edc161f3fcf72d"),
    _icd9("external causes", "Eindex12.zip", "85ebf05ff2bde7f00eb10954d22f172a18817e42d4fe5059d658c3d1d3896fd6"),
    _icd9("drug table", "Ddrugs12.zip", "99b0ff6a0c97ea399a071aa32d8b396d33086646d5105824cc8426d396921954"),
    _icd9("Tabular list", "Dtab12.zip", "e42a2cee1ec961352f2d8ea2bea95fe6b144c9168fa7d860c3f2f7789b78bd63"),
    YearlyIndex("icd10cm", "ICD-10-CM Index", "icd10cm-index.zip", "ICD10CM/2026/icd10cm-table and index-2026.zip"),
)
