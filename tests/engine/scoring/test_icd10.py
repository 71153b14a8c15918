"""What differs in ICD-10-CM, through the whole engine, on a small part of its tree."""

import pytest

from coding_app.encounter import Case
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training import train
from tests.support.trees import part_of

CODES = ("I10", "I11.0", "I12.0", "I12.9", "I50.9", "N18.6", "N18.9", "J18.9", "R05.9", "S72.009A", "S72.009D", "N40.0")


@pytest.fixture(scope="module")
def read():
    charts = [Case.of("1", "Admitted with pneumonia.", ["J18.9"])]
    scorer = Scorer(train(charts, part_of("icd10cm", CODES), TrainingSettings(topics=2, sweeps=2)))

    def probabilities(text, **facts):
        [scores] = scorer.score([Case.of("note", text, **facts)])
        return dict.fromkeys(CODES, 0) | {score.code: score.probability for score in scores.suggestions}

    return probabilities


@pytest.mark.parametrize(
    ("partner", "combination"),
    [("heart failure", "I11.0"), ("chronic kidney disease", "I12.9"), ("end stage renal disease", "I12.0")],
)
def test_hypertension_gives_way_to_its_combination_code(read, partner, combination):
    alone, both = read("She has hypertension."), read(f"She has hypertension. She also has {partner}.")
    assert both[combination] > 5 * alone[combination]
    assert both["I10"] < alone["I10"]


def test_a_fracture_is_coded_as_an_initial_encounter(read):
    found = read("Admitted with a hip fracture.")
    assert found["S72.009A"] > 5 * found["S72.009D"]


def test_a_symptom_is_lowered_beside_a_list_of_diagnoses(read):
    listed = "HPI:\nShe came with a cough.\n\nDISCHARGE DIAGNOSES:\n1. Pneumonia"
    assert 0 < read(listed)["R05.9"] < 0.3 < read("She came with a cough.")["R05.9"]


def test_a_code_of_the_other_sex_is_lowered(read):
    text = "Benign prostatic hyperplasia."
    assert read(text, sex="F")["N40.0"] < read(text, sex="M")["N40.0"] / 2
