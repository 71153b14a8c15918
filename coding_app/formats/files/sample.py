"""The beginning of a file, by which its format is recognised. Kinds with no readable note are refused by name."""

import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO

from coding_app.common.decoding import BLOCK_BYTES, NOT_TEXT, decode, read_block
from coding_app.common.errors import FormatError
from coding_app.formats.files.containers import open_zip

_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM.{4}\x00{4}.{2}\x00\x00|RIFF.{4}WEBP|.{4}ftyp(hei|avi|mif)|.{128}DICM",
    re.DOTALL,
)
_OTHER_ARCHIVE = re.compile(rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]", re.DOTALL)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1f\ufffd]")
_START_CHARACTERS = 16_384
_CHECKED_CHARACTERS = 8_192
_MOST_CONTROL_SHARE = 0.02


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def stem(name: str) -> str:
    return PurePosixPath(name).stem


class Sample:
    """The content decides the format, and the name only breaks ties."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name = name
        self.suffix = suffix(name)
        self.head = read_block(stream)
        self.is_zip = self.head.startswith(b"PK\x03\x04")
        self.members = open_zip(stream).namelist() if self.is_zip else []
        stream.seek(0)

    @cached_property
    def text(self) -> str:
        """Only formats of text ask for it, once those of other kinds have passed the file by. So it may refuse."""
        if self.is_zip:
            raise FormatError("This kind of office file is not read. Save it as DOCX, XLSX or PDF.")
        if self.head.startswith(b"\xd0\xcf\x11\xe0"):
            raise FormatError(_old_office_message(self.head))
        if _IMAGE.match(self.head):
            raise FormatError("This is an image, with no text to read. Run it through OCR, or export the note as text.")
        if _OTHER_ARCHIVE.match(self.head):
            raise FormatError("This kind of archive is not read. Unpack it, or use ZIP or gzip.")
        return decode(self.head)

    @cached_property
    def start(self) -> str:
        """The first of its text, without the space and the marks that may come before it."""
        start = self.text.lstrip().lstrip("\ufeff\x0b")
        if not start and len(self.head) < BLOCK_BYTES:
            raise FormatError("The file is empty. Check the export, and send it again.")
        return start[:_START_CHARACTERS]

    def refuse_if_binary(self) -> None:
        """For the formats that have no signature."""
        checked = self.text[:_CHECKED_CHARACTERS]
        if len(_CONTROL.findall(checked)) > max(1, _MOST_CONTROL_SHARE * len(checked)):
            raise FormatError(NOT_TEXT)


def _old_office_message(head: bytes) -> str:
    if "EncryptedPackage".encode("utf-16-le") in head:
        return "This Word or Excel file is encrypted. Save a copy without the password."
    if "Workbook".encode("utf-16-le") in head:
        return "This is an old Excel .xls file. Save it as XLSX or CSV."
    return "This is an old Word .doc or another old Office file. Save it as DOCX, XLSX or PDF."
