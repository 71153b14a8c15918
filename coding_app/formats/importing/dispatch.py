"""Hand one unpacked file to the reader for its kind."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from coding_app.common.decoding import decode, open_text
from coding_app.formats import limits
from coding_app.formats.context import Context
from coding_app.formats.decoding import storable
from coding_app.formats.documents.markup import parse_xml
from coding_app.formats.documents.text import document_text
from coding_app.formats.files.sniffing import Kind, sniff, stem
from coding_app.formats.limits import LimitError
from coding_app.formats.messages.ccda import ccda_part
from coding_app.formats.messages.fhir import ResourceReader, resource_from_xml
from coding_app.formats.messages.hl7v2 import hl7_parts
from coding_app.formats.records import FormatError, Level, Part, Place
from coding_app.formats.tables.delimited import delimited_rows, find_layout
from coding_app.formats.tables.json_rows import json_row, json_values
from coding_app.formats.tables.rows import Table
from coding_app.formats.tables.table_parts import TableReader
from coding_app.formats.tables.workbook import workbook_tables


def file_parts(name: str, stream: IO[bytes], context: Context) -> Iterator[Part]:
    kind, head = sniff(name, stream)
    layout = find_layout(name, head) if kind == Kind.TEXT else None
    if kind == Kind.XLSX:
        yield from _table_parts(workbook_tables(name, stream), context)
    elif kind == Kind.JSON or layout:
        text = open_text(stream)
        try:
            if layout:
                yield from _table_parts([Table(name, delimited_rows(name, text, layout))], context)
            else:
                yield from _json_parts(name, json_values(name, text, head), context)
        finally:
            if not stream.closed:
                text.detach()
    else:
        data = stream.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise LimitError("The document's size", limits.megabytes(limits.DOCUMENT_BYTES))
        yield from _named(name, _document_parts(name, kind, data, context))


def _table_parts(tables: Iterable[Table], context: Context) -> Iterator[Part]:
    """A workbook may have sheets of other things beside its charts, so it is refused only if no sheet serves."""
    refusals: dict[str, FormatError] = {}
    served = False
    for table in tables:
        reader = TableReader(table, context)
        if reader.is_empty:
            continue
        try:
            yield from reader.parts()
            served = True
        except FormatError as error:
            if table.name not in context.tables or context.tables[table.name].usable:
                raise
            refusals[table.name] = error
    if not served:
        raise next(iter(refusals.values()), FormatError("The table is empty: it has no rows under its header."))
    for name in refusals:
        context.report(Place(name), Level.SUMMARY, "The sheet is not read: it has no column of notes or codes.")


def _json_parts(name: str, values: Iterator[tuple[Place, Any]], context: Context) -> Iterator[Part]:
    first = list(islice(values, 5))
    values = chain(first, values)
    if any(isinstance(value, dict) and "resourceType" in value for _, value in first):
        return _named(name, _fhir_parts(values, context))
    return _table_parts([Table(name, (json_row(place, value) for place, value in values))], context)


def _fhir_parts(resources: Iterable[tuple[Place, Any]], context: Context) -> Iterator[Part]:
    unused: Counter[str] = Counter()
    served = False
    for place, resource in resources:
        try:
            if not isinstance(resource, dict):
                raise resource if isinstance(resource, FormatError) else FormatError("This is not a FHIR resource.")
            parts = list(ResourceReader(place, resource, context).parts())
        except FormatError as error:
            if place.row is None:
                raise
            context.report(place, Level.SKIPPED, str(error))
            continue
        yield from parts
        served = served or bool(parts)
        if not parts:
            unused[storable(str(resource.get("resourceType")))[:40]] += 1
    kinds = ", ".join(list(unused)[:10])
    if unused and not served:
        raise FormatError(f"This FHIR {kinds} holds no note. Send a DocumentReference or a Composition.")
    if unused:
        message = f"{unused.total():,} FHIR resources hold no note or diagnosis, and are left out: {kinds}."
        context.report(Place(place.file), Level.SUMMARY, message)


def _document_parts(name: str, kind: Kind, data: bytes, context: Context) -> Iterator[Part]:
    place = Place(name)
    if kind == Kind.HL7:
        yield from hl7_parts(name, decode(data), context)
    elif kind != Kind.XML:
        text = document_text(kind, data, lambda message: context.report(place, Level.WARNING, message))
        limits.check_note_length(len(text))
        yield Part(place, text=text)
    elif (root := parse_xml(xml := decode(data))).tag == "ClinicalDocument":
        yield ccda_part(place, root, context)
    elif "http://hl7.org/fhir" in xml:
        yield from _fhir_parts([(place, resource_from_xml(root))], context)
    else:
        raise FormatError("This XML is neither a C-CDA document nor a FHIR resource. Export the note as text or PDF.")


def _named(name: str, parts: Iterator[Part]) -> Iterator[Part]:
    """A file with one note gives it its own stem as id. Where there are several, each has its encounter's."""
    first: Part | None = None
    notes = 0
    for part in parts:
        part.named_by_file = True
        for field in ("encounter", "patient_id", "document", "parent_document"):
            setattr(part, field, storable(getattr(part, field)))
        if part.text is not None and not part.id:
            notes += 1
            part.id = part.encounter or part.parent_document or part.document or f"{stem(name)}-{notes}"
            if notes == 1:
                first = part
                continue
            if first:
                yield first
                first = None
        yield part
    if first:
        first.id = stem(name)
        yield first
