import pytest

from coding_app.engine.results import CodeScore, Span
from coding_app.engine.scoring.shortlist import build_shortlist
from coding_app.terminology import load_code_system


def shortlist(probabilities, system="icd9cm", condition=""):
    scores = [CodeScore(code, value, 0.0, [Span(0, 5)], condition=condition) for code, value in probabilities.items()]
    return build_shortlist(load_code_system(system), scores)


@pytest.mark.parametrize(
    ("system", "code", "question", "answers"),
    [
        ("icd9cm", "428.30", "Acute or chronic?", "428.31 428.32 428.33"),
        ("icd9cm", "585.9", "Which stage?", "585.1 585.2 585.3 585.4 585.5"),
        ("icd9cm", "401.9", "Malignant or benign?", "401.0 401.1"),
        ("icd9cm", "428.9", "Which kind?", "428.0 428.1 428.20 428.30 428.40"),
        ("icd10cm", "M16.10", "Left or right?", "M16.11 M16.12"),
        ("icd10cm", "S72.009A", "Left or right?", "S72.001A S72.002A"),
        ("icd10cm", "J96.10", "Hypoxia or hypercapnia?", "J96.11 J96.12"),
        ("icd10cm", "O13.9", "Which trimester?", "O13.1 O13.2 O13.3"),
    ],
)
def test_a_sure_unspecified_code_asks_for_its_detail(system, code, question, answers):
    [line] = shortlist({code: 0.9}, system)
    assert (line.code, line.choose, line.question, line.alternatives) == (code, False, question, answers.split())


@pytest.mark.parametrize(
    ("system", "codes", "question"),
    [
        ("icd9cm", "518.81 518.83", "Acute or chronic?"),
        ("icd9cm", "250.00 250.01", "Which type?"),
        ("icd9cm", "427.31 427.32", "Fibrillation or flutter?"),
        ("icd10cm", "K80.00 K80.01", "With or without obstruction?"),
    ],
)
def test_a_choice_asks_for_what_its_codes_differ_in(system, codes, question):
    [line] = shortlist(dict.fromkeys(codes.split(), 0.4), system)
    assert (line.choose, line.question) == (True, question)


@pytest.mark.parametrize(
    "probabilities",
    [
        {"428.30": 0.3},  # The condition itself is in doubt.
        {"428.33": 0.9, "428.32": 0.1},  # The note gives the detail.
        {"428.33": 0.9, "428.30": 0.6},
        {"599.0": 0.9},  # Its siblings are other diseases.
        {"486": 0.9},  # It has none.
    ],
)
def test_nothing_is_asked_in_vain(probabilities):
    assert {line.question for line in shortlist(probabilities)} == {""}


def test_a_likely_sibling_stays_among_the_answers():
    [line] = shortlist({"585.9": 0.6, "585.6": 0.2})
    assert line.question == "Which stage?" and "585.6" in line.alternatives


def test_a_likely_code_that_is_no_answer_gets_its_own_line():
    lines = shortlist({"428.20": 0.9, "428.0": 0.2})
    assert [(line.code, line.alternatives) for line in lines] == [
        ("428.20", ["428.21", "428.22", "428.23"]),
        ("428.0", []),
    ]


def test_codes_that_report_one_condition_together_are_not_alternatives():
    site_and_stage = {"707.03": 0.8, "707.22": 0.4}
    assert [line.code for line in shortlist(site_and_stage)] == ["707.03"]
    assert [line.code for line in shortlist(site_and_stage, condition="707.03")] == ["707.03", "707.22"]
