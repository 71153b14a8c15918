"""Values that need care on their way out of a file: text for the database, and attachments."""

import base64
import binascii
import re

from coding_app.formats.records import FormatError

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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
