"""Documents that hold one note and nothing else, and the simplest of them: plain text, HTML and RTF."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from coding_app.common.decoding import ENCODINGS, decode
from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.documents.markup import XML_START, html_text
from coding_app.formats.files import FileFormat, ReaderContext, Sample, Warn, named_by_file, read_whole
from coding_app.formats.records import Part, Place

_HTML_START = re.compile(r"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|body)\b", re.IGNORECASE)


class DocumentFormat(FileFormat):
    """Such a format is also read as an attachment to a message."""

    @abstractmethod
    def extract(self, data: bytes, warn: Warn) -> str:
        """The text. `warn` is told of anything that is left out."""

    def text(self, data: bytes, warn: Warn) -> str:
        text = self.extract(data, warn)
        if not text.strip():
            raise FormatError("The document is empty: it holds no text. If it holds a scan, run that through OCR.")
        return text

    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        place = Place(sample.name)
        text = self.text(read_whole(stream), context.warner(place))
        limits.check_note_length(len(text))
        return named_by_file(sample.name, iter([Part(place, text=text)]))


@dataclass(frozen=True)
class PlainText(DocumentFormat):
    encodings: tuple[str, ...] = ENCODINGS

    def recognises(self, sample: Sample) -> bool:
        sample.refuse_if_binary()
        return True

    def extract(self, data: bytes, warn: Warn) -> str:
        return decode(data, self.encodings)


class Html(DocumentFormat):
    def recognises(self, sample: Sample) -> bool:
        is_fragment = sample.start.startswith("<") and not XML_START.match(sample.start)
        return bool(_HTML_START.match(sample.start)) or (is_fragment and sample.suffix in (".html", ".htm"))

    def extract(self, data: bytes, warn: Warn) -> str:
        return html_text(decode(data))


class Rtf(DocumentFormat):
    def recognises(self, sample: Sample) -> bool:
        return sample.start.startswith("{\\rtf")

    def extract(self, data: bytes, warn: Warn) -> str:
        from striprtf.striprtf import rtf_to_text

        source = decode(data)
        try:
            text: str = rtf_to_text(source, errors="replace")
        except Exception:  # striprtf has no error type of its own.
            raise FormatError("This RTF file is damaged. Save it again.") from None
        # RTF writes an emoji as two escapes, one for each half of a surrogate pair.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").rstrip("\x00").strip()
