"""A file inside another."""

import base64
import binascii
import io

from coding_app.common.errors import FormatError
from coding_app.formats.documents.text import DocumentFormat, Html, PlainText
from coding_app.formats.files import ReaderContext, Sample, reporting_damage
from coding_app.formats.records import Place

DECLARED_UTF_8 = "text/plain; charset=utf-8"


def attachment_text(data: bytes, media_type: str, place: Place, context: ReaderContext) -> str:
    """Its declared type is trusted only where the content cannot tell."""
    if media_type.lower().startswith(DECLARED_UTF_8):
        return PlainText(encodings=("utf_8",)).text(data, context.warner(place))
    document = _format_of(data, media_type.lower(), context)
    return document.text(data, context.warner(place))


def _format_of(data: bytes, media_type: str, context: ReaderContext) -> DocumentFormat:
    with reporting_damage():
        sample = Sample("", io.BytesIO(data))
    found = context.format_of(sample)
    if isinstance(found, DocumentFormat) and not isinstance(found, PlainText):
        return found
    if sample.is_zip:
        raise FormatError("The attachment is a spreadsheet, not a note.")
    return Html() if "html" in media_type else PlainText()


def from_base64(text: str) -> bytes:
    compact = "".join(text.split())
    try:
        return base64.b64decode(compact + "=" * (-len(compact) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError):
        raise FormatError("The attachment is damaged: it is not valid Base64.") from None
