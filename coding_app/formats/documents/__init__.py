"""Files that hold one note: text, HTML, RTF, Word and PDF."""

from coding_app.formats.documents.attachments import attachment_text, from_base64
from coding_app.formats.documents.markup import XML_START, element_text, html_text, parse_xml
from coding_app.formats.documents.pdf import Pdf
from coding_app.formats.documents.text import Html, PlainText, Rtf
from coding_app.formats.documents.word import Word

__all__ = [
    "XML_START",
    "Html",
    "Pdf",
    "PlainText",
    "Rtf",
    "Word",
    "attachment_text",
    "element_text",
    "from_base64",
    "html_text",
    "parse_xml",
]
