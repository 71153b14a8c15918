"""Builders for small synthetic files of every kind."""

import base64
import csv
import io
import json
import zipfile

import docx
import openpyxl
import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from coding_app.formats import read_upload
from coding_app.terminology import load_code_system

ROWS = [
    ["id", "text", "codes"],
    ["A1", 'Ménière’s disease; "stable", at rest.\nCHF | treated.', "386.00; 428.0"],
    ["A2", "Miliary tuberculosis.", "01882"],
]
CHARTS = [("A1", ROWS[1][1], ("386.00", "428.0")), ("A2", ROWS[2][1], ("018.82",))]


def read(data, name="file", system="icd9cm"):
    return read_upload(name, data.encode() if isinstance(data, str) else data, load_code_system(system))


def charts(data, name="file", system="icd9cm"):
    return [(record.id, record.text, record.codes) for record in read(data, name, system)[0]]


def table(rows, delimiter=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", line_end)


def archive(files, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as zipped:
        for name, content in files.items():
            zipped.writestr(zipfile.ZipInfo(name), content, compression)
    return data.getvalue()


def _saved(save):
    data = io.BytesIO()
    save(data)
    return data.getvalue()


def workbook(*sheets, formats=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        book.worksheets[0][cell].number_format = number_format
    return _saved(book.save)


def pdf(*pages, password=None):
    writer = pypdf.PdfWriter()
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    for text in pages:
        page = writer.add_blank_page(612, 792)
        fonts = DictionaryObject({NameObject("/F1"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET".encode() if text else b"0 0 9 9 re f")
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner")
    return _saved(writer.write)


def word_document():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Discharge summary"
    paragraph = document.add_paragraph("Admitted with ")
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    for xml in (
        f"<w:del {namespace}><w:r><w:delText>asthma</w:delText></w:r></w:del>",
        f"<w:ins {namespace}><w:r><w:t>dyspnea.</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(docx.oxml.parse_xml(xml))
    cells = document.add_table(2, 2)._cells
    for cell, text in zip(cells, ["Principal", "Heart failure", "Secondary", "Gout"], strict=True):
        cell.text = text
    document.add_paragraph("Went home.")
    return _saved(document.save)


def hl7(event, *segments, sent="20141225080000", patient="P1", visit="V1"):
    head = [f"MSH|^~\\&|EHR|H|||{sent}||{event}|1|P|2.5", f"PID|1||{patient}||||19500301|F", f"PV1{'|' * 19}{visit}"]
    return "\r".join([*head, *segments]) + "\r"


def mdm(event, text, document="D1", parent="", **options):
    return hl7(f"MDM^{event}", f"TXA|1|DS{'|' * 10}{document}|{parent}", f"OBX|1|TX|||{text}", **options)


def document_reference(content, media_type="text/plain", **fields):
    attachment = {"contentType": media_type, "data": base64.b64encode(content).decode()}
    return {"resourceType": "DocumentReference", "content": [{"attachment": attachment}], **fields}


def bundle(*resources):
    return json.dumps({"resourceType": "Bundle", "entry": [{"resource": resource} for resource in resources]})


def ccda(*sections, prolog=""):
    body = "".join(f"<component><section>{section}</section></component>" for section in sections)
    return (
        f'<?xml version="1.0"?>{prolog}<ClinicalDocument xmlns="urn:hl7-org:v3">'
        f"<component><structuredBody>{body}</structuredBody></component></ClinicalDocument>"
    )
