"""A Word document, with its headers, footnotes and text boxes."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.documents.markup import parse_xml
from coding_app.formats.documents.text import DocumentFormat
from coding_app.formats.files import Sample, Warn, open_zip, reporting_damage
from coding_app.formats.limits import LimitError

_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, formatting, and the second copy that Word keeps of each text box.
_WORD_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "Fallback"}


class Word(DocumentFormat):
    def recognises(self, sample: Sample) -> bool:
        return any(re.fullmatch(r"word/document\d*\.xml", name) for name in sample.members)

    def extract(self, data: bytes, warn: Warn) -> str:
        return _docx_text(data)


def _docx_text(data: bytes) -> str:
    texts: dict[str, None] = {}  # Ordered and unique, since sections repeat their headers.
    with reporting_damage():
        archive = open_zip(io.BytesIO(data))
        members = [
            member
            for part in ("header", "document", "footnotes", "endnotes", "footer")
            for member in archive.infolist()
            if re.fullmatch(rf"word/{part}\d*\.xml", member.filename)
        ]
        if sum(member.file_size for member in members) > limits.DOCUMENT_BYTES:
            raise LimitError("The document's expanded size", limits.megabytes(limits.DOCUMENT_BYTES))
        for member in members:
            try:
                xml = archive.read(member)
            except (ValueError, OSError, RuntimeError):
                raise FormatError("This Word file is damaged. Save it again.") from None
            texts["".join(_word_pieces(parse_xml(xml))).strip()] = None
    return "\n\n".join(filter(None, texts))


def _word_pieces(parent: Element) -> Iterator[str]:
    for element in parent:
        if element.tag == "t":
            yield element.text or ""
        elif element.tag in _WORD_CHARACTERS:
            yield _WORD_CHARACTERS[element.tag]
        elif element.tag == "tc":
            yield "".join(_word_pieces(element)).strip() + "\t"
        elif element.tag == "tr":
            yield "".join(_word_pieces(element)).rstrip("\t") + "\n"
        elif element.tag not in _WORD_UNSEEN:
            yield "\n" if element.tag == "txbxContent" else ""
            yield from _word_pieces(element)
            yield "\n" if element.tag == "p" else ""
