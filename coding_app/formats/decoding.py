"""Bytes to text: a byte-order mark decides; otherwise UTF-8, with Windows-1252 for bytes that are not UTF-8."""

import base64
import binascii
import codecs
import io
import re
from typing import IO

from coding_app.formats.records import FormatError

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


def _codec(head: bytes) -> tuple[str, str]:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding, "replace"
    even, odd = head[0:2000:2], head[1:2000:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            return encoding, "replace"
    return "utf-8-sig", "windows-1252"


def decode(data: bytes) -> str:
    """Line ends stay as they are, so that offsets also hold in the user's own file."""
    return data.decode(*_codec(data))


def open_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """The caller detaches the result, or lets it close the stream."""
    encoding, errors = _codec(stream.read(2000))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, errors, newline="")  # type: ignore[type-var]


def storable(text: str) -> str:
    """Databases reject NUL and lone surrogates. One character stands in for each, so offsets do not move."""
    if text.isascii() and "\x00" not in text:
        return text
    return UNSTORABLE.sub("\ufffd", text)


def from_base64(text: str) -> bytes:
    compact = "".join(text.split())
    try:
        return base64.b64decode(compact + "=" * (-len(compact) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError):
        raise FormatError("The attachment is damaged: it is not valid Base64.") from None
