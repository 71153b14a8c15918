"""An XML file, which is a C-CDA document or a FHIR resource."""

from collections.abc import Iterator
from typing import IO

from coding_app.common.decoding import decode
from coding_app.common.errors import FormatError
from coding_app.formats.documents import XML_START, parse_xml
from coding_app.formats.files import FileFormat, ReaderContext, Sample, named_by_file, read_whole
from coding_app.formats.messages.ccda import ccda_part
from coding_app.formats.messages.fhir import fhir_parts, resource_from_xml
from coding_app.formats.records import Part, Place


class Xml(FileFormat):
    def recognises(self, sample: Sample) -> bool:
        return bool(XML_START.match(sample.start))

    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        place = Place(sample.name)
        source = decode(read_whole(stream))
        root = parse_xml(source)
        if root.tag == "ClinicalDocument":
            return named_by_file(sample.name, iter([ccda_part(place, root, context)]))
        if "http://hl7.org/fhir" in source:
            return named_by_file(sample.name, fhir_parts([(place, resource_from_xml(root))], context))
        raise FormatError("This XML is neither a C-CDA document nor a FHIR resource. Export the note as text or PDF.")
