"""Decide what a file is from its content, and refuse by name the kinds that hold no readable note."""

import re
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import IO

from coding_app.common.decoding import decode
from coding_app.formats.files.containers import open_zip
from coding_app.formats.limits import MEGABYTE
from coding_app.formats.records import FormatError


class Kind(Enum):
    TEXT = auto()  # A note or a delimited table: `delimited.find_layout` tells which.
    PDF = auto()
    DOCX = auto()
    RTF = auto()
    HTML = auto()
    XML = auto()
    HL7 = auto()
    JSON = auto()
    XLSX = auto()


_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM.{4}\x00{4}.{2}\x00\x00|RIFF.{4}WEBP|.{4}ftyp(hei|avi|mif)|.{128}DICM",
    re.DOTALL,
)
_OTHER_ARCHIVE = re.compile(rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]", re.DOTALL)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1f\ufffd]")
_TEXT_KINDS = [
    (Kind.RTF, re.compile(r"\{\\rtf")),
    (Kind.HL7, re.compile(r"(MSH|FHS|BHS)[^\w\s][^\w\s]{3}")),
    (Kind.HTML, re.compile(r"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|body)\b", re.IGNORECASE)),
    (Kind.XML, re.compile(r"(?s)(<!--.*?-->\s*)?(<\?xml|<!DOCTYPE|<(\w+:)?ClinicalDocument\b|<[\w:]+\s[^>]*xmlns)")),
    (Kind.JSON, re.compile(r'\{\s*("[^"]*"\s*:|\})|\[\s*(\{|\]\s*$)')),
]


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def stem(name: str) -> str:
    return PurePosixPath(name).stem


def sniff(name: str, stream: IO[bytes]) -> tuple[Kind, str]:
    """The kind of file and, if it is text, its beginning. The name only breaks ties."""
    head = stream.read(MEGABYTE)
    stream.seek(0)
    if head.startswith(b"PK\x03\x04"):
        return _office_kind(stream), ""
    if head.startswith(b"%PDF-") or (b"%PDF-" in head[:1024] and b"endobj" in head):
        return Kind.PDF, ""
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise FormatError(_old_office_message(head))
    if _IMAGE.match(head):
        raise FormatError("This is an image, with no text to read. Run it through OCR, or export the note as text.")
    if _OTHER_ARCHIVE.match(head):
        raise FormatError("This kind of archive is not read. Unpack it, or use ZIP or gzip.")

    text = decode(head)
    start = text.lstrip().lstrip("\ufeff\x0b")
    if not start and len(head) < MEGABYTE:
        raise FormatError("The file is empty. Check the export, and send it again.")
    for kind, pattern in _TEXT_KINDS:
        if pattern.match(start[:16384]):
            return kind, text
    if len(_CONTROL.findall(text[:8192])) > max(1, 0.02 * len(text[:8192])):
        raise FormatError("This is a binary file of an unknown kind. Export it as text, PDF, DOCX, CSV or XLSX.")
    if suffix(name) in (".json", ".jsonl", ".ndjson") and re.search(r"^(\{|\[(?!\*\*))", start, re.MULTILINE):
        return Kind.JSON, text
    if suffix(name) in (".html", ".htm") and start.startswith("<"):
        return Kind.HTML, text
    return Kind.TEXT, text


def _office_kind(stream: IO[bytes]) -> Kind:
    names = open_zip(stream).namelist()
    stream.seek(0)
    if any(re.fullmatch(r"word/document\d*\.xml", name) for name in names):
        return Kind.DOCX
    if "xl/workbook.xml" in names:
        return Kind.XLSX
    raise FormatError("This kind of office file is not read. Save it as DOCX, XLSX or PDF.")


def _old_office_message(head: bytes) -> str:
    if "EncryptedPackage".encode("utf-16-le") in head:
        return "This Word or Excel file is encrypted. Save a copy without the password."
    if "Workbook".encode("utf-16-le") in head:
        return "This is an old Excel .xls file. Save it as XLSX or CSV."
    return "This is an old Word .doc or another old Office file. Save it as DOCX, XLSX or PDF."
