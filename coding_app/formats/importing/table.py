"""The formats that are read, in the order in which they are asked. Those that are not text must come first."""

from coding_app.formats.documents import Html, Pdf, PlainText, Rtf, Word
from coding_app.formats.files import FileFormat
from coding_app.formats.importing.json_files import Json
from coding_app.formats.messages import Hl7, Xml
from coding_app.formats.tables import Delimited, Workbook

FORMATS: list[FileFormat] = [Word(), Workbook(), Pdf(), Rtf(), Hl7(), Html(), Xml(), Json(), Delimited(), PlainText()]
