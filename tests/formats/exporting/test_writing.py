import csv
import io
import json
from dataclasses import replace
from datetime import UTC, date, datetime

import openpyxl
import pytest
from fhir.resources.R4B.bundle import Bundle
from hypothesis import example, given, settings
from hypothesis import strategies as st

from coding_app.encounter import Stay
from coding_app.formats.exporting.exported import ExportedChart, ExportedCode
from coding_app.formats.exporting.writing import EXPORT_FORMATS
from coding_app.terminology import load_code_system
from tests.formats.samples import read

CHART = ExportedChart(
    id="=1+1",
    code_system="icd9cm",
    state="finished",
    text="@😀 CHF\r\n",
    stay=Stay("-7", 70, "F", date(2014, 3, 4)),
    finished_at=datetime(2015, 1, 1, tzinfo=UTC),
    codes=(
        ExportedCode("428.0", "Heart failure", 2, "Y", decision="accepted", flags=("missing",), evidence=((3, 6),)),
        ExportedCode("018.82", "Miliary tuberculosis", 1),
        ExportedCode("486", "Pneumonia", decision="rejected", reason="+not documented"),
    ),
)


def written(name, charts, with_text=True):
    return b"".join(EXPORT_FORMATS[name].write(charts, with_text))


def any_code():
    system = load_code_system("icd9cm")
    return st.sampled_from([code for code in system.codes if system.is_assignable(code)])


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("'=\"\r\n\t,;_ "), min_size=1)
CHARTS = st.dictionaries(
    TEXT.map(str.strip).filter(bool),
    st.tuples(TEXT.filter(str.strip), st.lists(st.deferred(any_code), max_size=4, unique=True)),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", ["csv", "xlsx", "jsonl", "fhir"])
@given(originals=CHARTS)
@example(originals={"007": ("'=_x000D_ _x005F_\r", ["018.82"]), "NA": ("{\\rtf1 <html>", ["250.00", "E849.0"])})
@example(originals={"1.0": ("Long. \r\n😀" * 9000 + " " * 9000 + "End.", [])})
@settings(max_examples=50)
def test_export_then_import_gives_the_same_codes_and_text(name, originals):
    charts = [
        replace(CHART, id=key, text=text, codes=tuple(ExportedCode(code, "", at) for at, code in enumerate(codes, 1)))
        for key, (text, codes) in originals.items()
    ]
    records, _ = read(written(name, charts))
    assert {record.id: (record.text, list(record.codes)) for record in records} == originals


@pytest.mark.parametrize("name", ["csv", "xlsx", "jsonl", "fhir"])
def test_facts_come_back_and_rejected_codes_do_not(name):
    [record], _ = read(written(name, [CHART]))
    assert record.codes == ("018.82", "428.0")
    assert (record.stay.patient_id, record.stay.sex, record.stay.discharge_date) == ("-7", "F", date(2014, 3, 4))


@pytest.mark.parametrize("name", ["csv", "decisions-csv"])
def test_no_csv_cell_starts_a_formula(name):
    rows = list(csv.reader(io.StringIO(written(name, [CHART]).decode("utf-8-sig"), newline="")))
    assert rows[1][0] == "'=1+1"
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


def test_xlsx_holds_codes_and_would_be_formulas_as_text():
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", [CHART])))
    cells = {cell.value: cell for sheet in book for row in sheet for cell in row}
    for value in ("=1+1", "-7", "+not documented", "018.82", "428.0"):
        assert (cells[value].data_type, cells[value].number_format) == ("s", "@")


def test_json_lines_offsets_cover_the_words():
    line = json.loads(written("jsonl", [CHART]))
    [span] = line["decisions"][0]["evidence"]
    assert line["text"][span["start"] : span["end"]] == "CHF"


@pytest.mark.parametrize("charts", [[], [CHART, replace(CHART, id="a/b c", stay=Stay(), text=None, is_synthetic=True)]])
def test_fhir_is_valid_and_its_references_resolve(charts):
    entries = Bundle.model_validate_json(written("fhir", charts)).entry or []
    conditions = [entry.resource for entry in entries if entry.resource.get_resource_type() == "Condition"]
    assert [condition.code.coding[0].code for condition in conditions] == ["018.82", "428.0"] * len(charts)
    links = {link.reference for condition in conditions for link in (condition.subject, condition.encounter)}
    assert links <= {entry.fullUrl for entry in entries}
