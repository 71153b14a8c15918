import csv
from collections import defaultdict
from pathlib import Path

import pytest

from coding_app.terminology import CodeSystem, load_code_system
from coding_app.terminology.claims.edits import RULE_NAMES, check_codes, conflicts_with_patient
from coding_app.terminology.claims.poa import is_poa_exempt
from coding_app.terminology.code_ranges import CodeRanges
from coding_app.terminology.systems.custom import CUSTOM

REFERENCE = Path(__file__).parents[4] / "shared" / "reference"


@pytest.fixture(scope="module")
def icd9():
    return load_code_system("icd9cm")


def reference_rows(name):
    if not (REFERENCE / name).exists():
        pytest.skip(f"../shared/reference/{name} is absent")
    return list(csv.DictReader((REFERENCE / name).read_text("latin-1").splitlines(), delimiter="\t"))


@pytest.fixture(scope="module")
def official(icd9):
    lists = defaultdict(set)
    for row in reference_rows("mce-v32-edits.tsv"):
        if row["ICD_Code_Type"] == "D":
            lists[row["MCE_Edit_Type"]].add(icd9.normalise(row["ICD_Code"]))
    return lists


def rules(system, codes, **patient):
    return [violation.rule for violation in check_codes(system, codes, **patient).violations]


def breaking(system, rule, **patient):
    return {code for code in system.codes if system.is_billable(code) and rule in rules(system, [code], **patient)}


@pytest.mark.parametrize(
    ("rule", "patient", "names"),
    [
        ("sex_conflict", {"sex": "M"}, ["Female_Only"]),
        ("sex_conflict", {"sex": "F"}, ["Male_Only"]),
        ("age_conflict", {"age": 0}, ["Maternity_Only", "Adult_Only"]),
        ("age_conflict", {"age": 1}, ["Newborn_Only", "Maternity_Only", "Adult_Only"]),
        ("age_conflict", {"age": 11}, ["Newborn_Only", "Maternity_Only", "Adult_Only"]),
        ("age_conflict", {"age": 12}, ["Newborn_Only", "Adult_Only"]),
        ("age_conflict", {"age": 14}, ["Newborn_Only", "Adult_Only"]),
        ("age_conflict", {"age": 15}, ["Newborn_Only"]),
        ("age_conflict", {"age": 17}, ["Newborn_Only"]),
        ("age_conflict", {"age": 18}, ["Newborn_Only", "Pediatric_Only"]),
        ("age_conflict", {"age": 55}, ["Newborn_Only", "Pediatric_Only"]),
        ("age_conflict", {"age": 56}, ["Newborn_Only", "Pediatric_Only", "Maternity_Only"]),
        ("manifestation_principal", {}, ["Principal_Manifestation"]),
        ("unacceptable_principal", {}, ["Principal_Unacceptable"]),
    ],
)
def test_agrees_with_the_medicare_code_editor_on_every_billable_code(icd9, official, rule, patient, names):
    assert all(official[name] for name in names)
    assert breaking(icd9, rule, **patient) == set().union(*(official[name] for name in names))


def test_poa_exemption_agrees_with_the_official_list(icd9):
    listed = {icd9.normalise(row["Diagnosis Code"]) for row in reference_rows("poa-exempt-fy2015.tsv")} - {""}
    assert {code for code in icd9.codes if icd9.is_billable(code) and is_poa_exempt(icd9, code)} == listed


@pytest.mark.parametrize(
    ("codes", "patient", "rule", "blocking"),
    [
        (["486", "600.9"], {}, "not_billable", True),
        (["390-459"], {}, "not_billable", True),
        (["486", "428.7"], {}, "unknown_code", True),
        (["486", "401.9", "486", "486"], {}, "duplicate", True),
        (["E888.9", "820.8"], {}, "external_cause_principal", True),
        (["357.2", "250.60"], {}, "manifestation_principal", True),
        (["V10.3"], {}, "unacceptable_principal", False),
        (["185"], {"sex": "F"}, "sex_conflict", False),
        (["650"], {"age": 80}, "age_conflict", False),
    ],
)
def test_each_violation_names_its_rule_and_code(icd9, codes, patient, rule, blocking):
    (violation,) = check_codes(icd9, codes, **patient).violations
    assert (violation.rule, violation.blocking) == (rule, blocking)
    assert violation.message.startswith(f"{RULE_NAMES[rule]}: {violation.code} ")


def test_principal_rules_leave_secondary_codes_alone(icd9):
    report = check_codes(icd9, ["250.60", "357.2", "V10.3", "E888.9"], age=70, sex="F")
    assert (report.violations, report.not_checked) == ([], [])


def test_a_code_that_is_not_billable_offers_its_children(icd9):
    assert "250.00, 250.01, 250.02, 250.03" in check_codes(icd9, ["250.0"]).violations[0].message


def test_unknown_age_and_sex_are_not_checked(icd9):
    report = check_codes(icd9, ["650", "185"])
    assert report.violations == []
    assert [sentence.split()[0] for sentence in report.not_checked] == ["Age", "Sex"]


def test_conflicts_with_patient(icd9):
    assert conflicts_with_patient(icd9, "185", age=None, sex="F")
    assert conflicts_with_patient(icd9, "V30.00", age=40, sex=None)
    assert not conflicts_with_patient(icd9, "V30.00", age=0, sex="M")
    assert not conflicts_with_patient(icd9, "179-189", age=60, sex="M")


def test_an_inner_code_is_in_a_range_only_with_all_its_children():
    ranges = CodeRanges("600-602.2", "414.00-414.05")
    assert [code in ranges for code in ("600", "600.0", "602.2", "602", "414.0", "599.9")] == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("codes", "patient", "expected"),
    [
        (["I50.9", "E11.9", "W19.XXXA"], {"age": 70, "sex": "M"}, []),
        (["E11.9"], {}, []),
        (["V43.52XA"], {}, ["external_cause_principal"]),
        (["D63.8"], {}, ["manifestation_principal"]),
        (["B95.61"], {}, ["unacceptable_principal"]),
        (["I50"], {}, ["not_billable"]),
        (["O80"], {"age": 70, "sex": "M"}, ["sex_conflict", "age_conflict"]),
        (["C61"], {"sex": "F"}, ["sex_conflict"]),
        (["428.0"], {}, ["unknown_code"]),
    ],
)
def test_icd10(codes, patient, expected):
    assert rules(load_code_system("icd10cm"), codes, **patient) == expected


def test_icd10_says_what_it_leaves_unchecked():
    icd10 = load_code_system("icd10cm")
    assert len(check_codes(icd10, ["I10"], age=50, sex="F").not_checked) == 2
    assert [is_poa_exempt(icd10, code) for code in ("I25.2", "Z85.3", "I10")] == [True, True, False]


def test_a_custom_tree_has_only_duplicates_and_unknown_codes():
    tree = CodeSystem(CUSTOM, ["E800", "185"], ["Inner", "Leaf"], [-1, 0])
    assert rules(tree, ["E800", "185", "185", "x"], age=3, sex="F") == ["duplicate", "unknown_code"]
    assert not is_poa_exempt(tree, "E800")
