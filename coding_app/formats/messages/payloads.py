"""The text of a file carried by a FHIR resource or an HL7 message, which may itself be a C-CDA document."""

from coding_app.common.decoding import decode
from coding_app.formats.documents import attachment_text, parse_xml
from coding_app.formats.files import ReaderContext
from coding_app.formats.messages.ccda import ccda_text
from coding_app.formats.records import Place

_OPENING_BYTES = 10_000


def payload_text(data: bytes, media_type: str, place: Place, context: ReaderContext) -> str:
    names_the_root = b"ClinicalDocument" in data[:_OPENING_BYTES].replace(b"\x00", b"")  # In UTF-16 too.
    if names_the_root and (xml := decode(data)).lstrip().startswith("<"):
        return ccda_text(parse_xml(xml), place, context)
    return attachment_text(data, media_type, place, context)
