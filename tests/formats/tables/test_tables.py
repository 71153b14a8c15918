import gzip
import json
from contextlib import closing
from datetime import date, datetime
from io import BytesIO

import pytest

from coding_app.formats import FormatError, read_files
from coding_app.formats.files.context import Choices
from coding_app.formats.importing import spool
from coding_app.formats.importing.reading import Reading
from coding_app.formats.values import DateOrder
from coding_app.terminology import load_code_system, read_hierarchy
from tests.formats.samples import CHARTS, ROWS, archive, charts, read, table, workbook

OBJECTS = [{"id": name, "text": text, "codes": list(codes)} for name, text, codes in CHARTS]
JSON_LINES = "\n".join(map(json.dumps, OBJECTS))
UNTIDY = [["Discharges, December"], ["Run by:", "HIM"], [], [" ID ", "Note Text", "ICD-9 Codes"], ROWS[1], ["", "", ""]]
UNTIDY += [[], ROWS[2], []]


def read_with(data, **choices):
    with closing(Reading(load_code_system("icd9cm"), lambda notice: None, Choices(**choices))) as reading:
        reading.add("t.csv", BytesIO(data.encode()))
        return list(reading.records())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_encodings_line_ends_and_separators(encoding, line_end, delimiter):
    assert charts(table(ROWS, delimiter, line_end).encode(encoding)) == CHARTS


@pytest.mark.parametrize(
    "data",
    [
        table(UNTIDY),
        "sep=;\n" + table(ROWS, ";"),
        table(ROWS[:2] + ROWS[:1] + ROWS[2:]),
        workbook(ROWS),
        workbook([["Read me"], ["Made for the audit."]], UNTIDY),
        JSON_LINES,
        JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        json.dumps(OBJECTS),
        json.dumps({"count": 2, "charts": OBJECTS}, indent=2),
        json.dumps({item["id"]: {"Text": item["text"], "CODES": item["codes"]} for item in OBJECTS}),
        gzip.compress(table(ROWS).encode()),
        "Columns: id, text\n\n#" + table(ROWS),
        json.dumps({"meta": {"count": 2}, "data": {"charts": OBJECTS}}),
        json.dumps({key: {str(row): item[key] for row, item in enumerate(OBJECTS)} for key in OBJECTS[0]}),
        gzip.compress(workbook(ROWS)),
        archive({"export/a.jsonl.gz": gzip.compress(JSON_LINES.encode()), "__MACOSX/._a": b"\0\5"}),
    ],
    ids=range(16),
)
@pytest.mark.parametrize("name", ["export.csv", "export.txt"])
def test_every_kind_of_table_gives_the_same_charts_whatever_its_name(data, name):
    assert charts(data, name) == CHARTS


@pytest.mark.parametrize(
    "header",
    ["id,text,codes", "Encounter,Note,ICD9_CODE", "HADM_ID,Summary,DX1", "Visit #,Discharge Summary,Diagnosis"],
)
def test_usual_headers(header):
    assert charts(f"{header}\n7,CHF,4280\n") == [("7", "CHF", ("428.0",))]


def test_numbered_code_columns_are_read_by_number_after_the_principal():
    assert charts("id,dx10,dx2,Principal Dx,dx1_poa,note\n7,486,4019,4280,Y,CHF")[0][2] == ("428.0", "401.9", "486")


def test_a_diagnosis_column_of_words_is_not_codes():
    assert read("id,text,diagnosis\n7,CHF,HEART FAILURE\n")[1] == []


def test_unknown_headers_are_named_and_can_be_picked():
    data = "fall,brief,schluessel\n7,CHF,4280\n"
    with pytest.raises(FormatError, match="t.csv: No column .* fall, brief, schluessel"):
        read(data, "t.csv")
    [record] = read_with(data, columns={"t.csv": {"fall": "id", "brief": "text", "schluessel": "codes"}})
    assert (record.id, record.text, record.codes) == ("7", "CHF", ("428.0",))


def test_a_table_with_no_header_loses_no_row():
    columns = {"*": {"(column 1)": "id", "(column 2)": "text"}}
    assert [record.id for record in read_with("100,CHF\n101,Gout\n", columns=columns)] == ["100", "101"]


def test_nested_json_and_numbers_written_with_their_zeros():
    [record], _ = read('{"id": 1, "text": "x", "codes": [428.0, 250.00], "patient": {"id": "P", "age": 70}}')
    assert (record.codes, record.stay.patient_id, record.stay.age) == (("428.0", "250.00"), "P", 70)


def test_a_note_stored_a_line_a_row_keeps_its_repeats():
    assert charts("id,line,text\n1,2,No\n1,1,Fever:\n1,4,No\n1,3,Cough:\n")[0][1].split() == [
        "Fever:",
        "No",
        "Cough:",
        "No",
    ]


def test_an_unquoted_line_break_makes_no_chart():
    records, [warning] = read("id,text\n1,CHF\nand gout, too\n2,Flu\n", "t.csv")
    assert [record.id for record in records] == ["1", "2"]
    assert "continue the note of row 1" in warning


def test_quotes_escaped_by_backslashes():
    assert charts('id,text\n1,"Said \\"no\\", left"\n', "t.csv")[0][1] == 'Said "no", left'


def test_the_table_shows_that_a_dotless_e_code_is_icd10():
    assert charts("id,text,icd10_code\n1,Acidosis,E872\n")[0][2] == ()
    assert charts(archive({"n.csv": "id,text\n1,Acidosis", "c.csv": "id,code\n1,I10\n1,E872"}))[0][2] == ()
    [record], _ = read("id,text,icd9_code,icd10_code\n1,Acidosis,2762,E872\n")
    assert (record.codes, record.doubt) == (("276.2",), "")


def test_procedures_among_the_codes_leave_no_doubt_about_the_diagnoses():
    sure, unsure = read("id,text,labels\n1,CHF,428.0;96.04\n2,Sepsis,38.9\n")[0]
    assert (sure.codes, sure.doubt) == (("428.0",), "")
    assert "leading zeros" in unsure.doubt


def test_an_unread_column_of_codes_is_pointed_out():
    assert "billing" in read("id,text,billing\n7,CHF,428.0\n")[1][0]


def test_a_long_note_is_read_whole():
    note = 'He said "no", twice.\nThen; left, quickly.\n' * 7500
    assert charts(table([["id", "text"], ["1", note], ["2", "Short."]])) == [("1", note, ()), ("2", "Short.", ())]


def test_json_text_stays_exactly_as_given_but_for_what_cannot_be_stored():
    assert charts(json.dumps({"id": 7, "text": " a\r\n\u2028😀 "})) == [("7", " a\r\n\u2028😀 ", ())]
    [record], [warning] = read(json.dumps({"id": "1", "text": "a\0b\ud800c"}))
    assert record.text == "a\ufffdb\ufffdc"
    assert "NUL" in warning


def test_numeric_cells():
    rows = [["id", "text", "dx1", "dx2"], [142345, "Diabetes.", 250, 4280], [2, "Tuberculosis.", 1882, "01882"]]
    records, [warning] = read(workbook(rows, formats={"C2": "0.00"}), "b.xlsx")
    assert [(record.id, record.codes) for record in records] == [("142345", ("250.00", "428.0")), ("2", ("018.82",))]
    assert warning.startswith("b.xlsx, row 2 (sheet row 3): The number 1882 is ambiguous: it could be 018.82 or 188.2")
    assert "ambiguous" in read('{"id": 1, "text": "x", "codes": [1882]}')[1][0]


def test_decimal_commas_in_a_semicolon_file():
    assert charts("id;text;dx1;dx2\n1;CHF;428,0;250,00\n")[0][2] == ("428.0", "250.00")


@pytest.mark.parametrize("order", [1, -1])
def test_notes_and_codes_in_two_files(order):
    codes = "hadm_id,seq_num,icd9_code\n1.0,10,486\n1,2,4019\n9,1,486\n1,1,4280\n1,11,4280\n"
    files = [("notes.csv", "id,text\n1,CHF\n2,Gout\n"), ("codes.csv", codes)]
    records, warnings = read(archive(dict(files[::order])), "z")
    assert [record.codes for record in records] == [("428.0", "401.9", "486"), ()]
    assert warnings == [
        "z/codes.csv, row 5 (line 6): 428.0 is given twice; it is kept once.",
        "Notes that match no code row: 1.",
        "z/codes.csv, row 3 (line 4): No note matches encounter 9, which has the code 486.",
        "Code rows that match no note: 1.",
    ]


def test_a_note_repeated_for_each_of_its_codes_is_one_chart():
    assert charts("id,text,code\n1,CHF,4280\n1,CHF,4019\n") == [("1", "CHF", ("428.0", "401.9"))]


def test_one_id_on_two_different_notes_is_reported():
    records, [warning] = read("id,text\n1,CHF\n1,Gout\n", "t.csv")
    assert [record.text for record in records] == ["CHF"]
    assert warning == "t.csv, row 2 (line 3): The same id is on t.csv, row 1 (line 2), with another note."


def test_codes_of_another_patient_are_not_joined():
    files = {"n.csv": "id,mrn,text\n1,P1,CHF\n", "c.csv": "id,mrn,code\n1,P2,4280\n"}
    [record], warnings = read(archive(files))
    assert record.codes == ()
    assert "another patient" in warnings[0]


def test_mimic3_as_it_is(shared, tmp_path):
    header = ["ROW_ID", "SUBJECT_ID", "HADM_ID", "CHARTDATE", "CATEGORY", "DESCRIPTION", "ISERROR", "TEXT"]
    rows = [
        [1, 10006, 142345, "2164-11-02", "Discharge summary", "Addendum", "", "Also gout."],
        [2, 10006, 142345, "2164-11-01", "Discharge summary", "Report", "", "[**Name**] had sepsis."],
        [3, 10006, 142345, "2164-11-01", "Discharge summary", "Report", 1, "Wrong patient."],
        [4, 10006, 142345, "2164-10-25", "Nursing", "Report", "", "Slept."],
        [5, 10006, "", "2164-10-25", "Radiology", "CHEST", "", "Clear."],
    ]
    (tmp_path / "NOTEEVENTS.csv.gz").write_bytes(gzip.compress(table([header, *rows]).encode()))
    (tmp_path / "PATIENTS.csv").write_text("ROW_ID,SUBJECT_ID,GENDER,DOB\n1,10006,F,1864-10-23 00:00:00\n")
    tables = [shared / "data/mimic3-demo" / name for name in ("DIAGNOSES_ICD.csv", "PROCEDURES_ICD.csv")]
    warnings = []
    [record] = read_files([tmp_path, *tables], load_code_system("icd9cm"), warn=warnings.append)

    assert (record.id, record.text) == ("142345", "[**Name**] had sepsis.\n\nAlso gout.")
    assert (record.codes[:2], len(record.codes)) == (("995.91", "996.62"), 21)
    assert (record.stay.patient_id, record.stay.sex, record.stay.age, record.stay.discharge_date) == (
        "10006",
        "F",
        90,
        date(2164, 11, 1),
    )
    for expected in ("2 rows left out: not discharge", "1 row left out: marked as errors", "match no note: 1,740"):
        assert any(expected in warning for warning in warnings)


@pytest.mark.parametrize(("system", "codes"), [("icd9cm", [("428.0",), ()]), ("icd10cm", [(), ("E87.70",)])])
def test_mimic4_for_the_chosen_code_system(system, codes):
    notes = "note_id,subject_id,hadm_id,note_type,note_seq,text\na,1,20,DS,22,Later.\nb,1,20,DS,9,___ had CHF.\n"
    diagnoses = "subject_id,hadm_id,seq_num,icd_code,icd_version\n1,20,1,4280   ,9\n2,21,1,E8770  ,10\n"
    files = {"discharge.csv": notes + "c,2,21,DS,1,Overload.\n", "diagnoses_icd.csv": diagnoses}
    records, warnings = read(archive(files), system=system)
    assert [(record.id, record.text) for record in records] == [("20", "___ had CHF.\n\nLater."), ("21", "Overload.")]
    assert [record.codes for record in records] == codes
    assert f"1 row left out: ICD-{10 if system == 'icd9cm' else 9} codes" in warnings[0]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("PROCEDURES_ICD.csv", "hadm_id,icd9_code\n1,9604\n"),
        ("codes.csv", "hadm_id,procedure_code\n1,9604\n"),
        ("codes.csv", "hadm_id,code,type\n1,9604,PX\n"),
        ("codes.csv", "hadm_id,code,code_type\n1,9604,Procedure\n"),
        ("codes.csv", "hadm_id,icd9_code\n1,9604\n1,3893\n1,9671\n1,3995\n1,8856\n1,4513\n1,9904\n1,3722\n1,3615\n"),
    ],
)
def test_a_procedure_is_never_a_diagnosis(name, codes):
    [record], warnings = read(archive({"notes.csv": "hadm_id,text\n1,Intubated.\n", name: codes}))
    assert record.codes == ()
    assert "procedures" in warnings[0]


def test_real_procedure_and_diagnosis_tables_are_told_apart_under_any_name(shared):
    for name, is_procedures in (("PROCEDURES_ICD.csv", True), ("DIAGNOSES_ICD.csv", False)):
        files = {"a.csv": "hadm_id,text\n142345,Sepsis.\n", "b.csv": (shared / "data/mimic3-demo" / name).read_bytes()}
        assert (charts(archive(files))[0][2] == ()) == is_procedures


@pytest.mark.parametrize(("age", "years"), [("300", 90), (">89", 90), ("90+", 90), ("67.8", 67), ("18 months", 1)])
def test_ages(age, years):
    assert read(f"id,text,age\n1,CHF,{age}\n")[0][0].stay.age == years


def test_a_fact_that_is_not_understood_is_reported_and_the_chart_kept():
    [record], warnings = read("id,text,age,sex,discharge date\n1,CHF,old,7,31/31/2014\n")
    assert (record.stay.age, record.stay.sex, record.stay.discharge_date, len(warnings)) == (None, None, None, 3)


@pytest.mark.parametrize(
    "written",
    ["2014-12-25", "2014-12-25T10:00:00Z", "12/25/2014", "25.12.2014", "25-Dec-14", "December 25, 2014", 41998]
    + [20141225, "12/25/14 9:00 PM", datetime(2014, 12, 25, 9)],
)
def test_dates(written):
    [record], warnings = read(workbook([["id", "text", "Discharge Date"], [1, "CHF", written]]))
    assert (record.stay.discharge_date, warnings) == (date(2014, 12, 25), [])


def test_dates_that_could_be_either_way_are_asked_about():
    data = "id,text,discharge_date\n1,CHF,03/04/2014\n"
    [record], [warning] = read(data)
    assert record.stay.discharge_date is None
    assert "03/04/2014 could be day-first or month-first" in warning
    assert read_with(data, date_order=DateOrder.DAY_FIRST)[0].stay.discharge_date == date(2014, 4, 3)
    assert read(data + "2,Gout,12/25/2014\n")[0][0].stay.discharge_date == date(2014, 3, 4)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("617,,4280", "empty"),
        (",CHF,4280", "no id"),
        ("617,CHF, treated,4280", "4 cells"),
        ('617,"CHF,4280', "quotation mark"),
        ('617,"He said "no".\nThen left.\nWell.",4280', "quotation mark"),
    ],
)
def test_one_bad_row_is_named_and_the_rest_are_read(bad, cause):
    lines = [bad if number == 617 else f'{number},"Note {number}",4280' for number in range(1, 1001)]
    records, [warning] = read("\n".join(["id,text,codes", *lines]), "big.csv")
    assert [record.id for record in records] == [str(number) for number in range(1, 1001) if number != 617]
    assert warning.startswith("big.csv, row 617 (line 618): ")
    assert cause in warning


@pytest.mark.parametrize("bad", ['{"id": "x", "text": "cut', "[1]", '{"id": "x", "text": 5}', '{"id": "x"}'])
@pytest.mark.parametrize("at", [0, 1])
def test_one_bad_json_line(bad, at):
    lines = JSON_LINES.split("\n")
    lines.insert(at, bad)
    records, [warning] = read("\n".join(lines), "a.jsonl")
    assert len(records) == 2
    assert warning.startswith(f"a.jsonl, row {at + 1}: ")


def test_a_full_disk_is_named(monkeypatch):
    monkeypatch.setattr(spool, "_SCHEMA", spool._SCHEMA + "PRAGMA max_page_count = 10;")
    with pytest.raises(OSError, match="temporary folder is full"):
        read("id,text\n1," + "CHF " * 50_000)


def test_a_file_of_codes_that_breaks_off_adds_none():
    codes = "id,code,filler\n" + f"1,4280,{'x' * 299}\n" * 5000
    files = {"n.csv": "id,text\n1,CHF\n", "c.csv.gz": gzip.compress(codes.encode(), 1)[:-20]}
    [record], warnings = read(archive(files))
    assert record.codes == ()
    assert any("cut short" in warning for warning in warnings)


@pytest.mark.parametrize("corpus", ["codiesp-icd9", "codiesp-icd10", "hallmarks"])
def test_public_corpora_are_read_unchanged(shared, corpus):
    folder = shared / "data" / corpus
    system = read_hierarchy(folder / "hierarchy.tsv") if corpus == "hallmarks" else load_code_system(corpus[8:] + "cm")
    records = read_files([folder / "train.jsonl"], system, warn=lambda message: None)
    lines = [json.loads(line) for line in (folder / "train.jsonl").read_bytes().splitlines()]
    assert [{"id": item.id, "text": item.text, "codes": list(item.codes)} for item in records] == lines
