import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding_app.terminology import CodeSystem, load_code_system
from coding_app.terminology.book.search import search_codes
from coding_app.terminology.book.search_index import load_index
from coding_app.terminology.book.synonyms import Source, Wording
from coding_app.terminology.systems.custom import CUSTOM


def found(query, system="icd9cm", **options):
    return [hit.code for hit in search_codes(load_code_system(system), query, **options)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("428", "428"),
        ("4280", "428.0"),
        (" 428.23 ", "428.23"),
        ("v3000", "V30.00"),
        ("e849.0", "E849.0"),
        ("chf", "428.0"),
        ("Heart attack", "410.91"),
        ("pneumonia", "486"),
        ("pnuemonia", "486"),
        ("dm2", "250.00"),
        ("hypopotasemia", "276.8"),
        ("neumonia", "486"),
        ("ckd stage 3", "585.3"),
        ("renal stone", "592.0"),
        ("atrial fib", "427.31"),
        ("fibrilation atrial", "427.31"),
        ("acute on chronic systolic", "428.23"),
        ("428 chronic diastolic", "428.32"),
        ("urinary tract infections", "599.0"),
        ("Ménière’s disease", "386.00"),
    ],
)
def test_the_expected_code_comes_first(query, first):
    assert found(query)[0] == first


def test_swapped_letters_in_half_a_word_find_what_the_right_letters_do():
    assert set(found("pnuemon", limit=3)) == set(found("pneumon", limit=3)) != set()


def test_part_of_a_number_lists_its_branch_in_order():
    assert found("428.2") == found("4282") == ["428.2", "428.20", "428.21", "428.22", "428.23"]
    assert found("428", limit=3) == ["428", "428.0", "428.1"]


def test_a_procedure_number_is_not_read_as_a_diagnosis():
    assert "960.4" not in found("96.04")


def test_a_hit_says_which_wording_matched():
    hit = search_codes(load_code_system("icd9cm"), "heart attack")[0]
    assert hit.matched == "heart attack"
    assert hit.title.startswith("Acute myocardial infarction")


@pytest.mark.parametrize("query", ["", "  ", ".", "of the", "qqqqzzzz", "🫀"])
def test_nothing_is_found_for_nothing(query):
    assert found(query) == []


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text())
def test_any_text_gives_distinct_assignable_codes(query):
    codes = found(query)
    assert len(set(codes)) == len(codes) <= 20
    assert all(map(load_code_system("icd9cm").is_assignable, codes))


def test_icd10():
    assert [found(query, "icd10cm")[0] for query in ("chf", "i509", "pnuemonia")] == ["I50.9", "I50.9", "J18.9"]


def test_a_custom_tree_is_searched_by_its_own_titles():
    tree = CodeSystem(CUSTOM, ["a1", "a2"], ["Cell death", "Cell growth"], [-1, -1])
    assert [hit.code for hit in search_codes(tree, "grwth")] == ["a2"]


def test_the_cached_index_equals_a_fresh_one_and_a_damaged_one_is_rebuilt(tmp_path, monkeypatch):
    system = load_code_system("icd9cm")
    monkeypatch.setenv("CODER_CACHE_DIR", str(tmp_path))
    titles = [Wording("486", "Pneumonia", Source.TITLE), Wording("486", "Lung infection", Source.EVERYDAY)]
    monkeypatch.setattr("coding_app.terminology.book.search_index.sourced_wordings", lambda system: titles)
    fresh, cached = load_index(system), load_index(system)
    (path,) = tmp_path.glob("*.npz")
    path.write_bytes(path.read_bytes()[:100])
    assert fresh.texts == cached.texts == load_index(system).texts
    assert fresh.rows.tolist() == cached.rows.tolist()


def test_search_imports_nothing_heavy():
    check = "import sys, coding_app.terminology.book.search; sys.exit(bool({'nltk', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("query", ["I50.9", "I509", "J18.9", "N18.3 stage"])
def test_a_code_of_another_system_finds_no_unrelated_code(query):
    assert search_codes(load_code_system("icd9cm"), query) == []
