"""The text layer of a PDF."""

import io
import logging

from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.documents.text import DocumentFormat
from coding_app.formats.files import Sample, Warn
from coding_app.formats.limits import LimitError


class Pdf(DocumentFormat):
    def recognises(self, sample: Sample) -> bool:
        head = sample.head
        return head.startswith(b"%PDF-") or (b"%PDF-" in head[:1024] and b"endobj" in head)

    def extract(self, data: bytes, warn: Warn) -> str:
        return _pdf_text(data, warn)


def _pdf_text(data: bytes, warn: Warn) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the page.
    encrypted = FormatError("This PDF is encrypted. Save a copy without the password.")
    pages: list[str] = []
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise encrypted
        if len(reader.pages) > limits.PDF_PAGES:
            raise LimitError("The PDF's length", f"{limits.PDF_PAGES:,} pages")
        for page in reader.pages:
            pages.append(page.extract_text().strip())
            limits.check_note_length(sum(map(len, pages)))
    except (FormatError, MemoryError):
        raise
    except pypdf.errors.LimitReachedError:
        raise LimitError("The PDF", "what can be drawn on a page", "Export the note as text.") from None
    except pypdf.errors.DependencyError:
        raise encrypted from None
    except Exception:  # pypdf meets damage with errors of every type.
        raise FormatError("This PDF is damaged or cut short. Export it again.") from None
    if not any(pages):
        raise FormatError("This PDF is a scan: it has no text layer. Run it through OCR, or export the note as text.")
    if blank := [str(number) for number, page_text in enumerate(pages, 1) if not page_text]:
        warn(f"No text on page {', '.join(blank)}. If that is a scan, run the PDF through OCR.")
    return "\n\n".join(filter(None, pages))
