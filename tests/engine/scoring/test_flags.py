import pytest

from coding_app.engine.results import CodeScore, Scores, Span
from coding_app.engine.scoring.shortlist import build_shortlist
from coding_app.terminology import load_code_system


@pytest.mark.parametrize(
    "sentence", ["No evidence of pneumonia.", "Pneumonia was ruled out.", "Her son had pneumonia."]
)
def test_a_denied_code_is_unsupported_and_shows_the_sentence(read, sentence):
    text = f"Seen on the ward. {sentence} Home today."
    (score,) = read(text, "486").assigned
    assert score.flags == ["unsupported"]
    assert [text[span.start : span.end] for span in score.evidence] == [sentence]


def test_a_common_code_that_is_never_mentioned_is_unsupported(read):
    stated, absent = read("Admitted with pneumonia.", "486", "250.00").assigned
    assert (stated.flags, absent.flags, absent.evidence) == ([], ["unsupported"], [])


@pytest.mark.parametrize(
    ("text", "assigned", "better"),
    [
        ("Acute on chronic systolic heart failure", "428.9", "428.23"),
        ("Chronic kidney disease, stage 4.", "585.9", "585.4"),
        ("MRSA pneumonia.", "486", "482.42"),
        ("Asthma exacerbation.", "493.90", "493.92"),
        ("Hyperkalemia.", "276.8", "276.7"),
    ],
)
def test_a_better_code_in_the_branch_is_offered_as_a_swap(read, text, assigned, better):
    (score,) = read(text, assigned).assigned
    assert (score.flags, score.swap_to) == (["specificity"], better)


def test_a_code_without_examples_or_known_wording_cannot_be_assessed(read):
    assert read("Admitted with pneumonia.", "486", "E845.0").assigned[1].flags == ["cannot_assess"]


def test_a_vaguer_code_is_neither_a_swap_nor_missing(read):
    scores = read("DISCHARGE DIAGNOSES:\n1. Mucositis.\n", "528.01")
    assert scores.assigned[0].flags == ["cannot_assess"]
    assert not any(score.flags for score in scores.suggestions)


def test_missing_is_flagged_only_on_a_chart_that_has_codes(read):
    text = "DISCHARGE DIAGNOSES:\n1. Pneumonia.\n2. Atrial fibrillation.\n"
    assert [score.code for score in read(text, "486").suggestions if score.flags == ["missing"]] == ["427.31"]
    assert not any(score.flags for score in read(text).suggestions)


def test_an_unspecified_sibling_of_an_assigned_code_is_not_missing(read):
    scores = read("Acute kidney injury. Urine showed acute tubular necrosis.", "584.5")
    assert not any(score.flags for score in scores.suggestions)


def test_assigned_codes_keep_their_order_and_name_the_edits_that_they_break(read):
    assigned = read("Fever and prostate cancer.", "7806", "999.999", "185", sex="F").assigned
    assert [score.code for score in assigned] == ["780.6", "999.999", "185"]
    assert all("edit" in score.flags and score.edits for score in assigned)
    assert (assigned[1].probability, assigned[1].hslda_probability) == (None, None)


@pytest.mark.parametrize("text", ["", " \n", "zzzq xxyy 12345", "🙂"])
def test_a_text_with_no_known_words_says_so(read, text):
    scores = read(text, "486")
    assert (scores.suggestions, scores.assigned[0].flags) == ([], ["cannot_assess"])
    assert "no words that the model knows" in scores.warnings[0]


def test_scores_survive_json(read):
    scores = read("No fever, but has pneumonia and CHF.", "780.60")
    assert scores.mentions == [Span(3, 8, "negated")]
    assert Scores.from_json(scores.to_json()) == scores


def lines(*rows):
    scores = [CodeScore(code, probability, 0.0, [Span(at, at + 5)]) for code, probability, at in rows]
    return [(line.code, line.alternatives, line.choose) for line in build_shortlist(load_code_system("icd9cm"), scores)]


def test_siblings_on_the_same_words_share_a_line():
    assert lines(("428.23", 0.8, 0), ("428.22", 0.2, 0)) == [("428.23", ["428.22"], False)]


def test_siblings_with_words_of_their_own_do_not():
    assert lines(("276.1", 0.8, 0), ("276.8", 0.4, 20)) == [("276.1", [], False), ("276.8", [], False)]


def test_a_sure_category_with_an_open_last_digit_is_a_choice():
    assert lines(("410.91", 0.4, 0), ("410.90", 0.3, 0)) == [("410", ["410.91", "410.90"], True)]
