"""Bytes to text, and text that a database can store."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO

from charset_normalizer import from_bytes

from coding_app.common.errors import FormatError

# Those that users' files have. Given every encoding to choose from, the library takes "Ménière" for something else.
ENCODINGS = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252")
NOT_TEXT = (
    "This is a binary file of an unknown kind, or text that is not in UTF-8, UTF-16 or Windows-1252. "
    "Export it as text, PDF, DOCX, CSV or XLSX."
)
BLOCK_BYTES = 1024 * 1024
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # PostgreSQL refuses the first, and UTF-8 the others.


def encoding_of(data: bytes, encodings: Sequence[str] = ENCODINGS) -> str:
    match = from_bytes(data, cp_isolation=list(encodings)).best()
    if match is None:
        raise FormatError(NOT_TEXT)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def decode(data: bytes, encodings: Sequence[str] = ENCODINGS) -> str:
    """Line ends stay as they are, so that offsets also hold in the user's own file."""
    return data.decode(encoding_of(data, encodings))


def read_block(stream: IO[bytes]) -> bytes:
    """The next megabyte or so, ending between two characters."""
    block = bytearray(stream.read(BLOCK_BYTES))
    while not block[-2:].isascii() and len(block) < 2 * BLOCK_BYTES and (more := stream.read(4)):
        block += more
    return bytes(block)


@contextmanager
def streamed_text(stream: IO[bytes]) -> Iterator[IO[str]]:
    """For a file too large to hold. Plain ASCII tells nothing, so the encoding is that of the first other block."""
    first = read_block(stream)
    blocks = chain([first], iter(partial(read_block, stream), b""))
    telling = next((block for block in blocks if not block.isascii() or b"\x00" in block), first)
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding_of(telling), newline="")  # type: ignore[type-var]
    try:
        yield text
    except UnicodeDecodeError:
        raise FormatError("The file changes its encoding part of the way through. Save it again as UTF-8.") from None
    finally:
        if not stream.closed:
            text.detach()


def storable(text: str) -> str:
    """One character stands in for each that cannot be stored, so offsets do not move."""
    if text.isascii() and "\x00" not in text:
        return text
    return UNSTORABLE.sub("\ufffd", text)
