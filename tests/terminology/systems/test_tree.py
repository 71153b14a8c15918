import csv
from collections import Counter

import pytest

from coding_app.common.errors import InputError
from coding_app.terminology import load_code_system, read_hierarchy
from coding_app.terminology.book.synonyms import default_leaf, everyday_wordings


def test_icd9_has_every_billable_code_with_a_title():
    system = load_code_system("icd9cm")
    assert sum(map(system.is_billable, system.codes)) == 14_567
    assert all(system.titles)
    assert system.path("428.23") == ["390-459", "420-429", "428", "428.2", "428.23"]
    assert system.path("E849.0") == ["E000-E999", "E846-E849", "E849", "E849.0"]
    assert system.title("386.00") == "Ménière's disease, unspecified"
    assert (system.is_assignable("780.6"), system.is_billable("780.6"), system.is_assignable("390-459")) == (
        True,
        False,
        False,
    )


def test_icd10_has_its_seventh_characters():
    system = load_code_system("icd10cm")
    assert system.path("W19.XXXA")[-2:] == ["W19", "W19.XXXA"]
    assert (system.normalise("e119"), system.category("S72.001A")) == ("E11.9", "S72")


@pytest.mark.parametrize(
    ("raw", "code"),
    [
        ("4280", "428.0"),
        (" 428.0 ", "428.0"),
        ("v3000", "V30.00"),
        ("E8490", "E849.0"),
        ("486", "486"),
        ("96.04", "96.04"),
    ],
)
def test_codes_are_accepted_dotted_or_dotless(raw, code):
    assert load_code_system("icd9cm").normalise(raw) == code


@pytest.mark.parametrize(
    ("name", "code", "leaf"), [("icd9cm", "780.6", "780.60"), ("icd10cm", "I50", "I50.9"), ("icd10cm", "E11", "E11.9")]
)
def test_a_broad_code_defaults_to_its_plainest_child(name, code, leaf):
    assert default_leaf(load_code_system(name), code) == leaf


@pytest.mark.parametrize("name", ["icd9cm", "icd10cm"])
def test_every_everyday_term_names_a_billable_code(name):
    system = load_code_system(name)
    assert [code for code, _, _ in everyday_wordings(name) if not system.is_billable(code)] == []


def test_everyday_terms_cover_what_a_hospital_codes_most(shared):
    system = load_code_system("icd9cm")
    with (shared / "data/mimic3-demo/DIAGNOSES_ICD.csv").open() as lines:
        counts = Counter(system.normalise(row["icd9_code"]) for row in csv.DictReader(lines))
    worded = {code for code, _, _ in everyday_wordings("icd9cm")}
    del counts["294.8"]  # Unspecified dementia, until it moved to 294.20 in 2011.
    assert [code for code, _ in counts.most_common(40) if system.is_billable(code) and code not in worded] == []


@pytest.mark.parametrize(
    "content",
    [
        "code\tparent\tdescription\nb\ta\tBé\na\t\tA\n".encode(),
        "My tree\r\n\r\nCode;Parent;Description\r\na;;A\r\n\r\nb;a;Bé\r\n".encode("cp1252"),
        "description,code,parent\nA,a,\nBé,b,a\n".encode("utf-16"),
        "code,parent,description\na,,A\nb,a,Bé\n".encode("utf-16-be"),
    ],
)
def test_a_hierarchy_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "tree.tsv").write_bytes(content)
    system = read_hierarchy(tmp_path / "tree.tsv")
    assert (system.path("b"), system.title("b")) == (["a", "b"], "Bé")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a\tb\tA\nb\ta\tB\n", "circle"),
        ("a\tz\tA\n", "z, is not listed"),
        ("a\t\tA\nb\t\tB\nb\ta\tB\n", "line 4"),
        ("", "no codes"),
    ],
)
def test_a_broken_hierarchy_names_its_fault(tmp_path, rows, cause):
    (tmp_path / "tree.tsv").write_text(f"code\tparent\tdescription\n{rows}")
    with pytest.raises(InputError, match=cause):
        read_hierarchy(tmp_path / "tree.tsv")
