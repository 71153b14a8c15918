import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding_app.encounter import Case
from coding_app.engine.reading import cues, sections
from coding_app.engine.reading.assertions import assert_sentence
from coding_app.engine.reading.facts import Certainty, Subject, Time
from coding_app.engine.reading.note import read_note
from coding_app.engine.reading.tokens import stem, tokenize
from coding_app.engine.reading.vocabulary import Vocabulary


def said_of(word, text):
    note = read_note(text)
    place = note.tokens.words.index(word)
    return note.span(place, place, note.facts.assertion[place])


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("She has gout.", "affirmed"),
        ("A three day history of gout.", "affirmed"),
        ("History of asthma, admitted with gout.", "affirmed"),
        ("She denies gout.", "negated"),
        ("Tests for lupus and gout were negative.", "negated"),
        ("Possible gout.", "uncertain"),
        ("Gout is suspected.", "uncertain"),
        ("h/o asthma, eczema and gout", "historical"),
        ("PAST MEDICAL HISTORY:\nGout", "historical"),
        ("Her brother has gout.", "family"),
        ("Come back if the gout returns.", "hypothetical"),
    ],
)
def test_each_status(text, status):
    assert said_of("gout", text).status == status


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("Discharge Diagnoses:\n1. Gout", "discharge diagnoses"),
        ("FINAL DIAGNOSIS\rGout\r", "discharge diagnoses"),
        ("DIET: Regular.,DISCHARGE DIAGNOSES,1. Gout.", "discharge diagnoses"),
        ("## Brief Hospital Course\nRHEUMATOLOGY: gout", "hospital course"),
        ("Admitting diagnosis: gout", "admission diagnoses"),
        ("Medications on discharge: colchicine for gout", "medications"),
        ("Allergies: none.\nThe patient has gout.", ""),
        ("Follow-up instructions: see us about the gout", "instructions"),
    ],
)
def test_each_section(text, section):
    assert said_of("gout", text).section == section


@pytest.mark.parametrize(
    "pair", ["fractures fractured", "anemia anemic", "stenosis stenotic", "edema edematous", "allergies allergy"]
)
def test_forms_of_a_word_share_a_stem(pair):
    assert len(set(map(stem, pair.split()))) == 1


@pytest.mark.parametrize(
    "pair", ["aids aid", "hepatitis hepatic", "arteritis artery", "colostomy colon", "organism organ"]
)
def test_different_things_do_not(pair):
    assert len(set(map(stem, pair.split()))) == 2


def test_the_vocabulary_has_no_numbers_identifiers_placeholders_or_titled_names():
    text = (
        "Dr. Ana Quill saw [**Last Name 12**] ___ on 12/25/2014, MRN A12345, at ana@example.org: no fevers, fever 38.5"
    )
    assert sorted(Vocabulary.build([text])[0].words) == ["fevers", "mrn", "no", "saw"]


def test_the_vocabulary_keeps_the_words_in_most_documents():
    vocabulary, documents = Vocabulary.build(["gout gout gout cough", "cough rashes", "rash the cough rash"], size=2)
    assert vocabulary.words == ["cough", "rashes"]
    assert [words.tolist() for words in documents] == [[0], [0, 1], [1, 0, 1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s/p CABG, non-smoker; [**Name**] had Crohn’s", ["s/p", "cabg", ",", "nonsmoker", ";", "", "had", "crohn"]),
        ("See https://example.org/a or a.b@example.org. Dx: gout", ["see", "", "or", "", "dx", ":", "gout"]),
        ("diabetes² ½ tablet p.r.n. 38.5", ["diabetes", "tablet", "p.r.n", "38.5"]),
        (" \n", []),
    ],
)
def test_tokens_are_words_with_their_places(text, expected):
    tokens = tokenize(text)
    assert tokens.words == expected
    assert [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)] == tokens.written


WORDS = st.sampled_from(
    ["no", "pneumonia", "CHF", "mother", "had", "if", "ruled out", "FH:", "DIAGNOSIS:", "🙂", "İ", "s/p"]
)


@settings(max_examples=60)
@given(st.lists(WORDS | st.sampled_from(" \r\n.,:(") | st.text(max_size=4), max_size=25), st.sampled_from(["", " "]))
def test_any_text_is_scored_with_spans_inside_it(starter, parts, space):
    text = space.join(parts)
    (scores,) = starter.score([Case.of("note", text, ("486",))], top=10)
    spans = [span for score in scores.suggestions + scores.assigned for span in score.evidence] + scores.mentions
    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert all(0 <= score.probability <= 1 for score in scores.suggestions + scores.assigned)


def test_the_work_on_an_endless_list_grows_only_with_its_length():
    class Counted(list):
        looked_at = 0

        def __getitem__(self, where):
            found = super().__getitem__(where)
            self.looked_at += len(found) if isinstance(where, slice) else 1
            return found

    short, long = (Counted(["no", "fever", ",", "chills", ",", "cough", ","] * repeats) for repeats in (200, 800))
    for sentence in (short, long):
        list(assert_sentence(sentence))
    assert long.looked_at < 5 * short.looked_at


@pytest.mark.parametrize(
    ("text", "facts", "rules"),
    [
        ("She has gout.", ("AFFIRMED", "PATIENT", "CURRENT"), []),
        ("History of possible gout.", ("UNCERTAIN", "PATIENT", "PAST"), ["history", "suspected"]),
        ("No family history of gout.", ("NEGATED", "FAMILY", "CURRENT"), ["denial", "family-history"]),
        ("Her husband has gout.", ("AFFIRMED", "OTHER", "CURRENT"), ["other-person-has"]),
        ("PMH:\nGout was ruled out.", ("RULED_OUT", "PATIENT", "PAST"), ["medical-history", "ruled-out"]),
        ("We don't think that she has gout.", ("NEGATED", "PATIENT", "CURRENT"), ["not-thought"]),
    ],
)
def test_certainty_subject_and_time_are_separate_and_name_their_rules(text, facts, rules):
    note = read_note(text)
    at = note.tokens.words.index("gout")
    said = Certainty(note.facts.certainty[at]), Subject(note.facts.subject[at]), Time(note.facts.time[at])
    assert (tuple(fact.name for fact in said), note.rules_at(at)) == (facts, rules)


def test_no_two_rules_share_an_id():
    assert len(cues.BY_ID) == len(cues._ROWS)
    assert len({rule.id for rule in sections.RULES}) == len(sections.RULES)


def test_sections_keep_the_numbers_that_saved_rankers_hold():
    released = """NONE DISCHARGE_DIAGNOSES ADMISSION_DIAGNOSES PRESENT_ILLNESS HOSPITAL_COURSE HISTORY SOCIAL_HISTORY
        FAMILY_HISTORY ALLERGIES MEDICATIONS INSTRUCTIONS FINDINGS PROCEDURES OTHER"""
    assert " ".join(section.name for section in sections.Section).startswith(" ".join(released.split()))
