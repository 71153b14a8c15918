"""Small files that would keep a parser busy for minutes."""

import gzip
import io
import zipfile

import pypdf
from pypdf.generic import DecodedStreamObject, NameObject

from tests.formats import samples


def _sheet_with(rows):
    with zipfile.ZipFile(io.BytesIO(samples.workbook(samples.ROWS))) as book:
        files = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    return samples.archive(files | {sheet: files[sheet].replace(b"</sheetData>", rows.encode() + b"</sheetData>")})


def far_row():
    return _sheet_with('<row r="2000000000"><c r="A2000000000"/></row>')


def wide_rows():
    return _sheet_with("".join(f'<row r="{row}"><c r="XFD{row}"><v>1</v></c></row>' for row in range(10, 20_010)))


def open_comments():
    return b"<html><p>Gout.</p>" + b"<!--" * 40_000


def drawn_pages():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(samples.pdf(*["Gout."] * 1000)))
    drawing = DecodedStreamObject()
    drawing.set_data(b"BT /F1 12 Tf (Gout.) Tj ET\n" + b"0 0 m 9 9 l S\n" * 50_000)
    shared = writer._add_object(drawing.flate_encode())
    for page in writer.pages:
        page[NameObject("/Contents")] = shared
    writer.compress_identical_objects()
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def blank_lines():
    return gzip.compress(b"id,text\nA1,Gout.\n" + b"\n" * 60_000_000)


FILES = {
    "far.xlsx": far_row,
    "wide.xlsx": wide_rows,
    "comments.html": open_comments,
    "drawn.pdf": drawn_pages,
    "blank.csv.gz": blank_lines,
}
