from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding_app.terminology import load_code_system, read_hierarchy
from coding_app.terminology.parsing import NumericCell, parse_code_list, parse_codes


def parse(text, system="icd9cm"):
    return parse_codes(text, load_code_system(system))


def parse_number(value, shown=""):
    return parse_code_list([NumericCell(Decimal(value), shown)], load_code_system("icd9cm"))


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("4280", "428.0"),
        (" 428.0 ", "428.0"),
        ("v3000", "V30.00"),
        ("E8490", "E849.0"),
        ("e001.0", "E001.0"),
        ("01882", "018.82"),
        ("1882", "188.2"),
        ("428,0", "428.0"),
        ("V30,00", "V30.00"),
        ('="01882"', "018.82"),
        ("428.0\xa0", "428.0"),
        ("ICD-9: 486.", "486"),
    ],
)
def test_one_code_in_any_spelling(written, code):
    parsed = parse(written)
    assert (parsed.codes, parsed.problems) == ([code], [])


@pytest.mark.parametrize(
    "written",
    [
        "428.0; 401.9",
        "428.0,401.9",
        "4280,4019",
        "428.0 401.9",
        "428.0|401.9|",
        "428.0 / 401.9",
        "428.0 and 401.9",
        "428,0; 401,9",
        "['4280', '4019']",
        "{4280,4019}",
        "428.0\r\n\r\n401.9\r\n",
        "1. 428.0\n2. 401.9",
        "428.0 - Heart failure\n401.9 - Hypertension",
        "428.0 - Heart failure, unspecified; 4019 - Hypertension",
        "428.0 Heart failure, 401.9 Hypertension",
        "428.0-Heart failure;401.9-Hypertension",
        "Heart failure (4280), hypertension (401.9)",
        "['4280 Heart failure', '4019 Hypertension']",
    ],
)
def test_lists_keep_their_order(written):
    parsed = parse(written)
    assert (parsed.codes, parsed.problems) == (["428.0", "401.9"], [])


def test_no_number_in_any_official_title_is_taken_for_a_code():
    system = load_code_system("icd9cm")
    titled = [code for code in system.codes if system.is_billable(code)]
    assert [code for code in titled if parse(f"{code} - {system.title(code)}").codes != [code]] == []


def test_every_code_is_read_without_its_dot():
    system = load_code_system("icd9cm")
    billable = [code for code in system.codes if system.is_billable(code)]
    assert parse(" ".join(code.replace(".", "").lower() for code in billable)).codes == billable


@pytest.mark.parametrize(
    ("value", "readings"), [("1882", "018.82 or 188.2"), ("250.1", "250.1 or 250.10"), ("389", "038.9 or 389")]
)
def test_a_number_that_may_have_lost_zeros_is_not_guessed(value, readings):
    parsed = parse_number(value)
    assert parsed.codes == []
    assert readings in parsed.left_out[0]


@pytest.mark.parametrize(
    ("value", "shown", "code"),
    [
        ("250", "250.00", "250.00"),
        ("1882", "01882", "018.82"),
        ("38.9", "", "038.9"),
        ("4280", "", "428.0"),
        ("486", "", "486"),
        ("401.9", "401.90", "401.9"),
        ("428", "428.00", "428.0"),
    ],
)
def test_a_number_with_one_reading(value, shown, code):
    assert parse_number(value, shown).codes == [code]


@pytest.mark.parametrize(("code", "child"), [("250.0", "250.00"), ("780.6", "780.60")])
def test_a_code_that_is_not_billable_is_kept_with_its_children_offered(code, child):
    parsed = parse(code)
    assert (parsed.codes, parsed.left_out) == ([code], [])
    assert "not billable" in parsed.problems[0]
    assert child in parsed.problems[0]


def test_a_code_outside_the_set_is_kept_and_reported():
    parsed = parse("6009 4280")
    assert parsed.codes == ["600.9", "428.0"]
    assert parse("999.999").codes == ["999.999"]
    assert "not in the ICD-9-CM code set" in parse("428.7").problems[0]
    assert "600.9" in parsed.problems[0]


@pytest.mark.parametrize("code", ["E11.9", "E119", "I10", "e785", "E86.0", "E1165", "V43.52XA", "I50,9"])
def test_icd10_is_never_read_as_icd9(code):
    parsed = parse(f"428.0; {code}")
    assert parsed.codes == ["428.0"]
    assert "ICD-10" in parsed.left_out[0]


def test_a_dotless_e_code_among_icd10_codes_is_not_guessed():
    assert parse("I10 E8770").codes == []


def test_icd10_keeps_retired_and_category_codes_and_reports_icd9():
    parsed = parse("e119; I10; R51; K35.89; 428.0; E849.0", "icd10cm")
    assert parsed.codes == ["E11.9", "I10", "R51", "K35.89"]
    assert len(parsed.left_out) == 2


@pytest.mark.parametrize("written", ["47.01", "96.04", "42"])
def test_a_procedure_is_not_a_diagnosis(written):
    parsed = parse(written)
    assert parsed.codes == []
    assert "procedure" in parsed.left_out[0]


def test_a_repeat_is_kept_once_and_reported():
    parsed = parse("4280, 401.9, 428.0")
    assert (parsed.codes, parsed.problems) == (["428.0", "401.9"], ["428.0 is given twice; it is kept once."])


@pytest.mark.parametrize("written", ["zebrafinch fever", "428.0; zebrafinch", "428.0, zebrafinch, 401.9", "390-459"])
def test_words_are_reported_without_being_quoted(written):
    [problem] = parse(written).left_out
    assert "zebrafinch" not in problem.lower()


def test_custom_labels_are_taken_as_written(tmp_path):
    path = tmp_path / "tree.tsv"
    path.write_text("code\tparent\tdescription\na\t\ta\na/b_c\ta\tb\nX, y\ta\tx\n")
    system = read_hierarchy(path)
    assert parse_codes("a/b_c; a", system).codes == ["a/b_c", "a"]
    assert parse_code_list(["X, y"], system).codes == parse_codes("X, y", system).codes == ["X, y"]


@given(st.text() | st.text("0123456789.,;EVIx- \n[]'") | st.binary().map(lambda data: data.decode("latin-1")))
def test_any_text_gives_codes_that_read_back_as_themselves(text):
    codes = parse(text).codes
    assert parse("; ".join(codes)).codes == codes


@given(st.decimals())
def test_any_number_is_read_or_reported(value):
    parsed = parse_number(value)
    assert parsed.codes or parsed.left_out
