import base64
import gzip
import io
import json
from datetime import date

import pytest

from coding_app.formats import FormatError, limits, read_files
from coding_app.formats.files.context import Choices
from coding_app.formats.importing.table import FORMATS
from coding_app.formats.importing.walking import walk_file
from coding_app.terminology import load_code_system
from tests.formats import samples
from tests.formats.samples import archive, bundle, ccda, charts, document_reference, hl7, mdm, pdf, read

OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def text_of(data, name="note"):
    [(_, text, _)] = charts(data, name)
    return text


@pytest.fixture
def example(shared):
    return lambda name: read((shared / "formats" / name).read_bytes(), name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_kept_as_it_is_under_its_stem(encoding):
    note = "😀 Admitted with heart\r\nfailure.\r\n"
    assert charts(note.encode(encoding), "C:\\notes\\A.17.txt") == [("A.17", note, ())]


@pytest.mark.parametrize(
    "note",
    [
        "[**Name**] is 70.\n___ had CHF.",
        "{Draft} CHF.",
        "<5 mm nodule, stable.",
        "BMI 31, obese.\nCHF, treated.\nHome, well.",
        "Name | Age | Sex\nA | 70 | F\nAdmitted with CHF.",
        "DISCHARGE SUMMARY\nDiagnosis\tCode\tNote\nCHF\t428.0\tnew\nGout\t274.9\told",
        "Patient ID\tDiagnosis\n123\tCHF\n\nAdmitted with CHF.\nTreated.",
        "Diagnoses,CHF\nPlan,home",
        '{"Pain"} she said.',
        "<!-- draft -->\nCHF.",
        "The scan began with %PDF-1.4, so it was sent again.",
        "Summary\nCHF.\nTreated.",
        "MSH-2 deficiency was found.",
    ],
)
def test_a_note_is_not_mistaken_for_another_format(note):
    assert text_of(note, "note.txt") == note


def test_docx_with_a_table_and_tracked_changes():
    assert text_of(samples.word_document(), "wrongly-named.pdf") == (
        "Discharge summary\n\nAdmitted with dyspnea.\nPrincipal\tHeart failure\nSecondary\tGout\nWent home."
    )


def test_rtf():
    rtf = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\u-10179?\u-8704? M\'e9ni\'e8re\par {\b Gout}}"
    assert text_of(rtf, "note.doc") == "😀 Ménière\nGout"


def test_html():
    html = "<html><style>p {}</style><h1>Diagnoses</h1><table><tr><td>CHF &amp; gout<td>new</table><script>x</script>"
    assert text_of(html) == "Diagnoses\nCHF & gout\tnew"


def test_pdf_pages_come_in_order_and_a_scanned_one_is_reported():
    [record], [warning] = read(pdf("First page", "", "Third page"))
    assert record.text == "First page\n\nThird page"
    assert "No text on page 2" in warning


def test_a_pdf_that_only_forbids_printing_is_read():
    assert text_of(pdf("CHF", password="")) == "CHF"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf("", ""), "is a scan.*OCR"),
        (pdf("CHF", password="secret"), "encrypted.*without the password"),
        (pdf("CHF")[:200], "damaged"),
        (OLD_OFFICE, r"old Word \.doc.*Save it as DOCX"),
        (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (OLD_OFFICE + "Workbook".encode("utf-16-le"), r"\.xls"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "image.*OCR"),
        (b"\xff\xd8\xff\xe0", "image"),
        (b"II*\0", "image"),
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"id,text\n", "empty"),
        (archive({}), "empty"),
        (bytes(range(256)), "binary"),
        (b"7z\xbc\xaf'\x1c", "use ZIP"),
        (b'<?xml version="1.0"?><invoice/>', "neither"),
        (b'{\n"id": "1",\n"text": CHF\n}', "not valid JSON.*line 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_say_which_it_is(data, message):
    with pytest.raises(FormatError, match=f"^note.txt: .*{message}"):
        read(data, "note.txt")


def test_a_zip_gives_what_it_can_and_names_the_rest():
    records, [warning] = read(archive({"../../a.txt": "CHF", "x/b.pdf": pdf("Gout"), "c.png": b"\x89PNG"}), "z.zip")
    assert [(record.id, record.text) for record in records] == [("a", "CHF"), ("b", "Gout")]
    assert warning.startswith("z.zip/c.png: This is an image")


def test_documents_take_their_codes_from_a_table_by_stem():
    assert charts(archive({"A1.txt": "CHF", "codes.csv": "id,code\nA1,4280\n"})) == [("A1", "CHF", ("428.0",))]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FormatError, match="absent.txt: The file cannot be opened"):
        list(read_files([tmp_path / "absent.txt"], load_code_system("icd9cm"), warn=print))


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: "a" * (limits.NOTE_CHARACTERS + 1), "1,000,000 characters"),
        (lambda: "id,text\n1," + "a" * (limits.NOTE_CHARACTERS + 1), "1,000,000 characters"),
        (lambda: f"id,text\n{'1' * 201},CHF", "200 characters"),
        (lambda: b"a" * (limits.DOCUMENT_BYTES + 1), "64 MB"),
        (lambda: archive({"a.txt": b" " * 120 * limits.MEGABYTE}), "300 times"),
        (lambda: gzip.compress(b"id,text\n" + b"a" * 17 * limits.MEGABYTE, 1), "16,777,216 characters"),
        (lambda: archive({"1": archive({"2": archive({"3": archive({"a.txt": "CHF"})})})}), "3 levels"),
        (lambda: ccda("<a>" * 300 + "</a>" * 300), "200 levels"),
        (lambda: '{"a": ' + "[" * 100_000, "200 levels"),
    ],
)
def test_limits_are_named(make, limit):
    with pytest.raises(FormatError, match=f"over the limit of {limit}"):
        read(make())


def test_gzip_expansion_is_counted_as_it_is_read(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR_BYTES", 1000)
    packed = gzip.compress(b"id,text\n" + b"a" * 5_000_000)
    with pytest.raises(FormatError, match="expansion is over the limit"):
        walk_file(
            "a.csv.gz", io.BytesIO(packed), len(packed), load_code_system("icd9cm"), FORMATS, Choices(), [].append
        )


def test_xml_entities_are_never_expanded(tmp_path):
    (tmp_path / "other").write_text("from another file")
    prolog = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    with pytest.raises(FormatError, match="entities"):
        read(ccda("<text>&e;</text>", prolog=prolog))


def test_ccda_takes_codes_from_the_discharge_diagnoses_alone():
    def section(loinc, title, code):
        value = f'<value><translation codeSystem="2.16.840.1.113883.6.103" code="{code}"/></value>'
        text = "<text><list><item>Heart <content>failure</content></item><item>Gout</item></list></text>"
        return f'<code code="{loinc}"/><title>{title}</title>{text}<entry><observation>{value}</observation></entry>'

    [(_, text, codes)] = charts(ccda(section("10157-6", "Family", "174.9"), section("11535-2", "Diagnoses", "428.0")))
    assert text == "Family:\nHeart failure\nGout\n\nDiagnoses:\nHeart failure\nGout"
    assert codes == ("428.0",)


def test_ccda_examples(example):
    [record], warnings = example("ccda21_discharge_summary.xml")
    assert (record.id, record.stay.age, record.stay.sex, record.codes) == ("ccda21_discharge_summary", 9, "F", ())
    assert record.text.startswith("ADMISSION DIAGNOSIS:\nAppendicitis")
    assert any("47.01 is a procedure" in warning for warning in warnings)
    [record], _ = example("ccda11_discharge_summary.xml")
    assert (record.stay.age, record.stay.sex, record.stay.discharge_date) == (50, "M", date(2005, 3, 29))
    assert "Chief Complaint:\nDark stools." in record.text


def test_an_embedded_pdf_reads_as_the_pdf_does(example):
    text = example("ccda_ud_sample.pdf")[0][0].text
    assert "cerebrovascular accident" in text
    assert example("ccda_unstructured_embedded_pdf.xml")[0][0].text == text


def test_fhir_examples(example):
    assert example("fhir_uscore_documentreference_discharge.json")[0][0].text.startswith("No activity restriction")
    [record], _ = example("fhir_bundle_composition_discharge.json")
    assert record.text.startswith("Reason for admission:\nDetails\nAcute Asthmatic attack.")
    assert "Known allergies:" in record.text
    assert (record.stay.age, record.stay.sex) == (58, "F")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fhir_documentreference_url_only.json", "only a link"),
        ("fhir_claim_institutional.json", "Claim holds no note"),
        ("hl7v2_mdm_t02_empty_pdf.hl7", "payload is empty"),
        ("hl7v2_adt_dg1_icd9.hl7", "No note matches encounter 40007716, which has the code 715.96"),
    ],
)
def test_examples_without_a_note(example, name, message):
    with pytest.raises(FormatError, match=message):
        example(name)


@pytest.mark.parametrize(
    ("content", "media_type"),
    [
        (pdf("Gout"), "application/pdf"),
        (b"<p>Gout</p>", "text/html"),
        (rb"{\rtf1 Gout}", "text/plain"),
        (ccda("<text>Gout</text>").encode(), "application/xml"),
    ],
    ids=["pdf", "html", "rtf", "ccda"],
)
def test_fhir_attachments(content, media_type):
    assert text_of(json.dumps(document_reference(content, media_type))) == "Gout"


def test_a_fhir_bundle_of_several_encounters():
    def note(text, encounter, **fields):
        return document_reference(text, context={"encounter": [{"reference": f"Encounter/{encounter}"}]}, **fields)

    coding = {"system": "http://hl7.org/fhir/sid/icd-9-cm", "code": "274.9"}
    condition = {"resourceType": "Condition", "encounter": {"reference": "Encounter/e2"}, "code": {"coding": [coding]}}
    data = bundle(note(b"CHF", "e1"), note(b"Gout", "e2"), note(b"Oops", "e3", status="entered-in-error"), condition)
    assert charts(data) == [("e1", "CHF", ()), ("e2", "Gout", ("274.9",))]


def test_fhir_as_xml():
    section = '<title value="Course"/><text><div xmlns="http://www.w3.org/1999/xhtml"><p>Gout</p></div></text>'
    assert text_of(f'<Composition xmlns="http://hl7.org/fhir"><section>{section}</section></Composition>') == (
        "Course:\nGout"
    )


def test_hl7_examples(example, shared):
    assert example("hl7v2_mdm_t02_discharge.hl7")[0][0].text.split("\n")[7] == "Stopsign"
    files = {path.name: path.read_bytes() for path in (shared / "formats").glob("hl7v2_mdm_t[01][06]*")}
    original = mdm("T02", "First.", "1.2.840.317.5947431.51.20080131155715", patient="987654321", sent="2007")
    added = text_of(archive({"a": original, "b": files["hl7v2_mdm_t06_addendum.hl7"]}))
    assert added.startswith("First.\n\nToilet")
    assert text_of(archive({"a": original, **files})) == added.removeprefix("First.\n\n")

    adt = (shared / "formats/hl7v2_adt_dg1_icd9.hl7").read_bytes()
    note = mdm("T02", "Knee pain.", patient="10006579", visit="40007716")
    assert charts(archive({"adt.hl7": adt, "knee.hl7": note})) == [("knee", "Knee pain.", ("715.96",))]


@pytest.mark.parametrize("line_end", ["\r", "\n", "\r\n"])
def test_hl7_escapes_and_line_ends(line_end):
    [record], _ = read(mdm("T02", r"A \T\ B\.br\C~5^2 \H\D\N\ \XC3A9\ ").replace("\r", line_end))
    assert (record.text, record.stay.age, record.stay.sex) == ("A & B\nC\n5^2 D é", 64, "F")


def test_hl7_changes_apply_in_the_order_sent():
    original, addendum = mdm("T02", "First."), mdm("T06", "More.", "D2", "D1", sent="20141226")
    other = mdm("T02", "Consult.", "D9", sent="20141227")
    replacement = mdm("T10", "Corrected.", "D3", "D1", sent="20141228")
    assert text_of(addendum + original) == "First.\n\nMore."
    assert text_of(replacement + other + original) == "Consult.\n\nCorrected."
    assert text_of(original + other + mdm("T11", "", "D9", sent="2015")) == "First."


def test_hl7_messages_of_two_patients_never_join():
    assert len(charts(mdm("T02", "CHF") + mdm("T06", "Gout", patient="P2"))) == 2


def test_hl7_with_an_encoded_pdf_and_diagnoses():
    payload = f"OBX|1|ED|||^application^pdf^Base64^{base64.b64encode(pdf('CHF')).decode()}"
    diagnoses = [f"DG1|1||4019^^I9{'|' * 12}2", f"DG1|2||4280^^I9C{'|' * 12}1", "DG1|3||E8770^^I10"]
    [record], [warning] = read(hl7("MDM^T02", payload, *diagnoses))
    assert (record.text, record.codes) == ("CHF", ("428.0", "401.9"))
    assert "ICD-10" in warning
