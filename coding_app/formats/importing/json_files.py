"""A JSON or JSON Lines file, which holds FHIR resources or the rows of a table."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from coding_app.common.decoding import streamed_text
from coding_app.formats.files import FileFormat, ReaderContext, Sample, named_by_file
from coding_app.formats.messages import fhir_parts
from coding_app.formats.records import Part
from coding_app.formats.tables import Table, json_row, json_values, table_parts

_START = re.compile(r'\{\s*("[^"]*"\s*:|\})|\[\s*(\{|\]\s*$)')
_LINE_START = re.compile(r"^(\{|\[(?!\*\*))", re.MULTILINE)  # [** opens a de-identified name.
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_VALUES_SAMPLED = 5


class Json(FileFormat):
    def recognises(self, sample: Sample) -> bool:
        if _START.match(sample.start):
            return True
        sample.refuse_if_binary()
        return sample.suffix in _SUFFIXES and bool(_LINE_START.search(sample.text.lstrip()))

    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        with streamed_text(stream) as text:
            values = json_values(sample.name, text, sample.text)
            first = list(islice(values, _VALUES_SAMPLED))
            values = chain(first, values)
            if any(isinstance(value, dict) and "resourceType" in value for _, value in first):
                yield from named_by_file(sample.name, fhir_parts(values, context))
            else:
                rows = (json_row(place, value) for place, value in values)
                yield from table_parts([Table(sample.name, rows)], context)
