"""The paragraphs of the ICD-9-CM books, which are published as RTF. Their styles carry the structure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A group that is not shown; a byte; a control word with its number; an escaped character; or text.
_PIECE = re.compile(r"\{\\\*[^{}]*\}|\\'([0-9a-f]{2})|\\([a-z]+)(-?\d+)? ?|\\(.)|([^\\{}\r\n]+)")
_CHARACTERS = {"tab": "\t", "line": " ", "emdash": " - ", "endash": "-", "rquote": "'", "lquote": "'"}
_DASH = "\xad"  # The books use the soft hyphen for a dash.


class Paragraph(NamedTuple):
    style: int
    indent: int
    text: str


def paragraphs(data: bytes) -> Iterator[Paragraph]:
    """Those that have any text. A font may change in the middle of a word, so pieces are joined as they come."""
    source = data.decode("latin-1")
    body = source.find("\\pard", max(0, source.find("{\\info")))  # After the fonts and styles.
    style = indent = 0
    pieces: list[str] = []
    for found in _PIECE.finditer(source, max(0, body)):
        byte, word, number, escaped, text = found.groups()
        if text or escaped:
            pieces.append(text or {"~": " ", "_": "-", "-": ""}.get(escaped, escaped))
        elif byte:
            pieces.append(bytes.fromhex(byte).decode("cp1252", "replace"))
        elif word == "par":
            if joined := "".join(pieces).replace(_DASH, " - ").strip():
                yield Paragraph(style, indent, re.sub(" +", " ", joined))
            pieces = []
        elif word == "pard":
            style = indent = 0
        elif word == "s":
            style = int(number or 0)
        elif word == "li":
            indent = int(number or 0)
        elif word in _CHARACTERS:
            pieces.append(_CHARACTERS[word])
