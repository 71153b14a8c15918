"""Bytes to text: a byte-order mark decides; otherwise UTF-8, with Windows-1252 for bytes that are not UTF-8."""

import codecs
import io
from typing import IO

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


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
