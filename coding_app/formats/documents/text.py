"""The text of a document that holds one note and nothing else: plain text, PDF, DOCX, RTF or HTML."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from coding_app.common.decoding import decode
from coding_app.formats import limits
from coding_app.formats.documents.markup import html_text, parse_xml
from coding_app.formats.files.containers import open_zip, reporting_damage
from coding_app.formats.files.sniffing import Kind, sniff
from coding_app.formats.limits import LimitError
from coding_app.formats.records import FormatError

Warn = Callable[[str], None]

_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked deletions, formatting, and the second copy that Word keeps of each text box.
_WORD_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "Fallback"}


def document_text(kind: Kind, data: bytes, warn: Warn) -> str:
    match kind:
        case Kind.PDF:
            text = _pdf_text(data, warn)
        case Kind.DOCX:
            text = _docx_text(data)
        case Kind.RTF:
            text = _rtf_text(data)
        case Kind.HTML:
            text = html_text(decode(data))
        case Kind.XLSX:
            raise FormatError("The attachment is a spreadsheet, not a note.")
        case _:
            text = decode(data)
    if not text.strip():
        raise FormatError("The document is empty: it holds no text. If it holds a scan, run that through OCR.")
    return text


def attachment_text(data: bytes, media_type: str, warn: Warn) -> str:
    """The text of a file inside another. Its declared type is trusted only where the content cannot tell."""
    if media_type.lower().startswith("text/plain; charset=utf-8"):
        kind = Kind.TEXT
    else:
        with reporting_damage():
            kind, _ = sniff("", io.BytesIO(data))
    is_fragment = "html" in media_type.lower() and kind in (Kind.TEXT, Kind.XML)
    return document_text(Kind.HTML if is_fragment else kind, data, warn)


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


def _docx_text(data: bytes) -> str:
    texts: dict[str, None] = {}  # Ordered and unique, since sections repeat their headers.
    with reporting_damage():
        archive = open_zip(io.BytesIO(data))
        members = [
            member
            for part in ("header", "document", "footnotes", "endnotes", "footer")
            for member in archive.infolist()
            if re.fullmatch(rf"word/{part}\d*\.xml", member.filename)
        ]
        if sum(member.file_size for member in members) > limits.DOCUMENT_BYTES:
            raise LimitError("The document's expanded size", limits.megabytes(limits.DOCUMENT_BYTES))
        for member in members:
            try:
                xml = archive.read(member)
            except (ValueError, OSError, RuntimeError):
                raise FormatError("This Word file is damaged. Save it again.") from None
            texts["".join(_word_pieces(parse_xml(xml))).strip()] = None
    return "\n\n".join(filter(None, texts))


def _word_pieces(parent: Element) -> Iterator[str]:
    for element in parent:
        if element.tag == "t":
            yield element.text or ""
        elif element.tag in _WORD_CHARACTERS:
            yield _WORD_CHARACTERS[element.tag]
        elif element.tag == "tc":
            yield "".join(_word_pieces(element)).strip() + "\t"
        elif element.tag == "tr":
            yield "".join(_word_pieces(element)).rstrip("\t") + "\n"
        elif element.tag not in _WORD_UNSEEN:
            yield "\n" if element.tag == "txbxContent" else ""
            yield from _word_pieces(element)
            yield "\n" if element.tag == "p" else ""


def _rtf_text(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(decode(data), errors="replace")
    except Exception:  # striprtf has no error type of its own.
        raise FormatError("This RTF file is damaged. Save it again.") from None
    # RTF writes an emoji as two escapes, one for each half of a surrogate pair.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").rstrip("\x00").strip()
