import pytest

from coding_app.encounter import Case
from coding_app.engine.reading import stem, tokenize
from coding_app.engine.signals.wording.spelling import Speller
from coding_app.engine.signals.wording.terms import Normaliser
from coding_app.terminology.book import data_rows

NORMALISER = Normaliser(dict(map(tuple, data_rows("abbreviations.txt"))), {})
SPELLER = Speller(["Diverticulitis", "Cellulitis", "Hypertonia", "Colostomy", "Cholecystitis", "Ilium", "Ileus"], ())


@pytest.mark.parametrize(
    ("meaning", "disease", "other"),
    [
        ("leukemia", "Relapsed ALL.", "Stop ALL other tablets."),
        ("stenosis", "CAD, AS, CHF", "TAKE AS NEEDED"),
        ("stenosis", "SEVERE AS", "SEEN AS OUTPATIENT"),
        ("pneumonia", "Treated for CAP.", "Take 1 CAP at night."),
        ("arterial", "PAD WITH CLAUDICATION", "Use a heating PAD."),
        ("embolism", "A small PE was found.", "He had PE tubes placed."),
        ("cancer", "Colon CA 2004", "CA 125 was high."),
        ("hemodialysis", "On HD 3 times a week.", "On HD #3 she walked."),
        ("immunodeficiency", "He has AIDS.", "WEARS HEARING AIDS"),
    ],
)
def test_an_abbreviation_is_a_disease_only_in_that_sense(meaning, disease, other):
    assert stem(meaning) in NORMALISER.names(disease)
    assert stem(meaning) not in NORMALISER.names(other)


@pytest.mark.parametrize(
    "pair", ["celulitis cellulitis", "diverticultiis diverticulitis", "colecistitis cholecystitis", "ileos ileus"]
)
def test_a_misspelt_word_is_read_as_meant(pair):
    written, meant = pair.split()
    assert SPELLER.meant(written) == meant


@pytest.mark.parametrize("word", ["cellulite", "hypotonia", "colotomy", "celecoxib", "humorous"])
def test_another_word_is_left_alone(word):
    assert SPELLER.meant(word) == word


def test_correcting_keeps_offsets_and_names():
    tokens = tokenize("Dr. Ileos saw celulitis")
    corrected = SPELLER.corrected(tokens)
    assert (corrected.words, corrected.ends) == (["dr", "ileos", "saw", "cellulitis"], tokens.ends)


def test_an_adjective_after_a_comma_belongs_to_its_disease(starter):
    (scores,) = starter.score([Case.of("note", "Diagnoses: hypertension, portal.", ())], top=10)
    assert [score.code for score in scores.suggestions if score.probability >= 0.5] == ["572.3"]
