"""Whatever arrives, the readers give charts that can be stored, or a FormatError."""

import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding_app.common.decoding import UNSTORABLE
from coding_app.formats import FormatError
from tests.formats import samples

NARRATIVE = "<title>Course</title><text><table><tr><td>CHF</td></tr></table></text>"
SEEDS = {
    "csv": samples.table([["id", "text", "dx1", "age", "dob", "seq"], ["1", "a\nb", "4280", "7", "1/2/2003", "1"]] * 2),
    "jsonl": '{"id": 1, "text": "CHF", "codes": ["4280", 401.9], "age": 7e1}\n' * 2,
    "gzip": gzip.compress(samples.table(samples.ROWS).encode(), mtime=0),
    "zip": samples.archive({"a.txt": "CHF", "b.csv": "id,code\na,4280"}),
    "xlsx": samples.workbook(samples.ROWS),
    "docx": samples.archive({"[Content_Types].xml": "", "word/document.xml": "<body><p><t>CHF</t></p></body>"}),
    "pdf": samples.pdf("CHF"),
    "rtf": r"{\rtf1\ansi\ansicpg1252 M\'e9ni\u232?re\par}",
    "html": "<html><![if x]><p>CHF &amp; gout</p>",
    "ccda": samples.ccda(NARRATIVE),
    "fhir": samples.bundle(samples.document_reference(b"CHF", subject={"reference": "Patient/1"})),
    "hl7": samples.mdm("T02", r"CHF\X41\ ") + samples.hl7("ADT^A08", "DG1|1|I9|4280"),
}
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=4)
KEYS = "id text codes code age resourceType entry resource content attachment data section div subject reference"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.sampled_from(["Bundle", "Composition", "DocumentReference", "Condition", "Q0hG", "#a", "\0", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
)


def check(data, name):
    try:
        records, warnings = samples.read(data, name)
    except FormatError as error:
        records, warnings = [], [str(error)]
    assert records or len(warnings[0]) > 20
    for record in records:
        assert record.id
        assert record.text.strip()
        assert not UNSTORABLE.search("".join([record.id, record.text, record.stay.patient_id, *record.codes]))
    assert not UNSTORABLE.search("".join(warnings))


def damaged(data, edits):
    for where, removed, inserted in edits:
        at = int(where * len(data))
        data = data[:at] + inserted + data[at + removed :]
    return data


@given(st.binary(), st.sampled_from(["a", "a.csv", "a.json"]))
def test_arbitrary_bytes(data, name):
    check(data, name)


@pytest.mark.parametrize("kind", SEEDS)
@given(edits=EDITS)
@settings(max_examples=60)
def test_damaged_files(kind, edits):
    seed = SEEDS[kind]
    check(damaged(seed.encode() if isinstance(seed, str) else seed, edits), f"a.{kind}")


@given(EDITS, st.sampled_from(["xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/styles.xml"]))
@settings(max_examples=40)
def test_a_sound_archive_round_a_damaged_workbook(edits, member):
    source = zipfile.ZipFile(io.BytesIO(SEEDS["xlsx"]))
    files = {name: source.read(name) for name in source.namelist()}
    check(samples.archive(files | {member: damaged(files[member], edits)}), "a.xlsx")


@given(JSON, st.sampled_from([None, "Bundle", "Composition", "DocumentReference"]))
def test_json_of_any_shape(value, kind):
    check(json.dumps(value | {"resourceType": kind} if kind and isinstance(value, dict) else value), "a.json")
