"""From findings to codes, on synthetic, model-labelled phrases."""

from dataclasses import replace

import pytest

from coding_app.encounter import Case
from coding_app.engine.models import load_model, save_model
from coding_app.engine.scoring import Scorer
from coding_app.engine.signals import Resources
from coding_app.engine.signals.rules import NO_BOOKS, GuidelineResources
from coding_app.engine.training.starter import _plain_starter
from tests.engine.guidelines.cases import SYSTEMS, cases_for

STAY = """DISCHARGE DIAGNOSES:
1. Acute pancreatitis.
2. Hypothyroidism.
3. Atrial fibrillation.

HOSPITAL COURSE: She was admitted with abdominal pain and acute pancreatitis. On hospital day 3 she developed atrial
fibrillation. She is not a surgical candidate.
"""


def by_code(scores):
    return {score.code: score for score in scores.suggestions}


def is_met(scores, due, barred):
    def best(starts):
        return max((row.probability for row in scores.suggestions if row.code.startswith(starts)), default=0)

    is_found = all(best(tuple(either.split("/"))) >= 0.5 for either in due)
    return is_found and all(best(tuple(either.split("/"))) < 0.5 for either in barred)


def test_the_principal_diagnosis_is_proposed_with_its_reason(read):
    scores = read(STAY)
    assert (scores.principal, scores.principal_reason) == ("577.0", "It is first among the discharge diagnoses.")


def test_what_arose_during_the_stay_is_not_present_on_admission(read):
    codes = by_code(read(STAY))
    assert [codes[code].poa for code in ("577.0", "244.9", "427.31")] == ["Y", "Y", "N"]
    assert "during the stay" in codes["427.31"].poa_reason


def test_an_integral_symptom_is_ranked_low_and_cites_its_rule(read):
    pain = by_code(read(STAY))["789.00"]
    assert pain.probability < 0.5
    assert "symptom" in [citation.rule for citation in pain.rules]


@pytest.mark.parametrize(
    ("course", "is_fall"),
    [
        ("Her platelets fell to 40.", False),
        ("The sodium fell slowly from 150 to 141.", False),
        ("He fell asleep. Fall precautions were kept.", False),
        ("She fell to the floor.", True),
        ("He fell from 10 feet.", True),
    ],
)
def test_only_a_person_has_a_fall(read, course, is_fall):
    scores = read(f"DISCHARGE DIAGNOSES:\n1. Hip fracture.\n\nHOSPITAL COURSE: {course}")
    assert is_met(scores, ["E88"], []) == is_fall


def test_a_word_in_the_name_of_an_illness_is_no_injury(read):
    scores = read("HOSPITAL COURSE: Acute kidney injury on CKD stage 3.\n\nDISCHARGE DIAGNOSES: Acute kidney injury")
    assert all(row.probability < 0.2 for row in scores.suggestions if row.code.startswith("959"))


def test_a_note_without_a_diagnosis_has_no_principal(read):
    assert read("The patient went home.").principal is None


@pytest.mark.parametrize(
    "text",
    [
        "DISCHARGE DIAGNOSIS: pneumonia with " + "very " * 60 + "late asthma",
        "DISCHARGE DIAGNOSIS: gout, pneumonia " + "very " * 60 + "late asthma",
    ],
)
def test_a_long_item_without_a_break_keeps_both_its_findings(read, text):
    assert {"486", "493.90"} <= by_code(read(text)).keys()


def test_a_model_made_with_the_books_says_so_where_they_are_absent(starter, read, tmp_path):
    signals = Resources(starter.model.signals | {"guidelines": GuidelineResources(books="0123456789ab")})
    save_model(replace(starter.model, signals=signals), tmp_path / "model")
    [scores] = Scorer(load_model(tmp_path / "model")).score([Case.of("note", STAY)])
    assert scores.warnings == [NO_BOOKS]
    assert read(STAY).warnings == []


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_nine_in_ten_phrases_are_coded_by_the_guidelines(with_references, system):
    scorer = Scorer(load_model(_plain_starter(system, lambda done, message: None)))  # The encoder would take minutes.
    cases = list(cases_for(system))
    failed = [
        text
        for _, text, due, barred in cases
        if not is_met(scorer.score([Case.of("note", text)], top=200)[0], due, barred)
    ]
    assert len(failed) <= len(cases) // 10, failed
