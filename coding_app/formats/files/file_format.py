"""What a reader is. A new one is a subclass, and an entry in `importing.FORMATS`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from coding_app.common.decoding import storable
from coding_app.formats import limits
from coding_app.formats.files.context import ReaderContext
from coding_app.formats.files.sample import Sample, stem
from coding_app.formats.records import Part


class FileFormat(ABC):
    @abstractmethod
    def recognises(self, sample: Sample) -> bool:
        """Formats are asked in the order of their table, and the first that says yes reads the file."""

    @abstractmethod
    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        """All that the file says of charts. What is left out goes to `context.report`; FormatError refuses it."""


def read_whole(stream: IO[bytes]) -> bytes:
    data = stream.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise limits.LimitError("The document's size", limits.megabytes(limits.DOCUMENT_BYTES))
    return data


def named_by_file(name: str, parts: Iterator[Part]) -> Iterator[Part]:
    """A file with one note gives it its own stem as id. Where there are several, each has its encounter's."""
    first: Part | None = None
    notes = 0
    for part in parts:
        part.named_by_file = True
        part.stay = replace(part.stay, patient_id=storable(part.stay.patient_id))
        for field in ("encounter", "document", "parent_document"):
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
