"""In each note, {+word} is said of the patient, {-word} is not, {<word} is past and {?word} is uncertain."""

import re
import time

import pytest

from coding_app.engine.reading import read_note, stem, tokenize
from coding_app.engine.reading.facts import Certainty, Time

MARK = re.compile(r"\{([-+<?])([^}]*)\}")
NOTES = {
    "answers": [
        "{-Epilepsy}: No\n{+Glaucoma}: Yes\n{-Lupus}: N",
        "{-Epilepsy}? no  {+Glaucoma}? yes  {-Lupus}? never",
        "{-Epilepsy}: N {+Glaucoma}: Y {-Lupus}: N",
        "| {-Epilepsy} | No |\n| {+Glaucoma} | Yes |",
        "| Illness | Yes | No |\n|---|---|---|\n| {-Epilepsy} | | X |\n| {+Glaucoma} | X | |",
        "{-Epilepsy} ....... No\n{+Glaucoma} ....... Yes",
        "{-Epilepsy} - denied\n{+Glaucoma} - on drops",
        "{-Epilepsy} No\n{+Glaucoma} Yes",
        "{-Alcohol} use: denies any use. {+Glaucoma} is stable.",
        "{-Eczema}, {-hives} or {-rosacea}: No",
        "Lives alone: no\n{+sciatica} is worse",
        "{+Glaucoma}: no complications",
        "Chest film: no\nevidence of {-emphysema}.",
        "{<Cigarettes}: quit 1998",
    ],
    "boxes": [
        "[ ] {-Epilepsy}  [X] {+Glaucoma}  [] {-Lupus}",
        "☑ {+Eczema}\n☐ {-Angina}\n{+Sciatica} is worse.",
        "{-Epilepsy} [ ]  {+Glaucoma} [x]",
        "{-Epilepsy}: ☐ Yes ☒ No\n{+Glaucoma}: ☒ Yes ☐ No\n{+Lupus}",
        "{-Epilepsy}: Yes ( ) No (x)\n{+Glaucoma}: Yes (x) No ( )",
    ],
    "lists": [
        "No history of:\n* {-epilepsy}\n* {-lupus}\n{+Glaucoma} is stable.",
        "She denies any of the following:\n1. {-Angina}\n2. {-Syncope}\n\nShe has {+eczema}.",
        "Negative for:\n{-Angina}\n{-Syncope}\n\n{+Eczema}",
        "Denies\n- {-angina}\nReports:\n- {+vertigo}",
        "Come back if you have:\n- {-jaundice}\n- {-melena}",
        "Ruled out:\n- {-lupus}\nDIAGNOSES:\n- {+eczema}",
        "Alcohol: denies\n- {+eczema}",
        "Diagnoses: 1) no {-fracture} 2) {+sprain}",
    ],
    "ends": [
        "No {-abscess} and the {+sinusitis} settled.",
        "No {-fracture} - {+sprain} of the wrist.",
        "Scan negative for {-gallstones}\n{+gastritis} treated with antacids",
        "There was no sign on the scan that was done this morning of any\n{-abscess} or {-fistula}.",
        "Cultures were negative for {-listeria}.",
        "Family history: none\n{+Eczema}",
        "No {-clot} was seen, {+phlebitis} of the calf.",
        "FH: {-lupus}. {+Sinusitis} treated with amoxicillin.",
        "FH: {-lupus}.\n{+Sinusitis}.",
        "FH: {-lupus}.\n{-Epilepsy} on one side.",
        "Family history is notable for:\n- {-lupus}",
        "FAMILY:\n{-lupus}\nAssessment - {+eczema}",
        "{-Lupus} (no)\n{-Smoking}: never a smoker",
        "No history of MS. {+Vertigo} is new.",
        "No resp. {-distress}, bilat. {-edema} or {-rash}.",
        "(-) {-angina}, (+) {+vertigo}",
    ],
    "treatment": [
        "He takes no tablets for {+epilepsy}.",
        "No evidence of progression of {+glaucoma}.",
        "She has not had a flare of {+lupus}.",
        "Denies pain or change in {-vision}.",
        "No source of {-infection}.",
        "No concern for {-sepsis}.",
        "Heparin instead of warfarin for {+thrombosis}.",
    ],
    "belief": [
        "He hasn't had {-angina}.",
        "It isn’t a deep {-abscess}.",
        "I don't believe the patient has {-sepsis}.",
        "We do not feel that her {+eczema} is {-scabies}.",
        "We do not think {-lupus} is likely.",
        "We do not suspect {-endocarditis}.",
        "She did not feel well with her {+sciatica}.",
        "{+Eczema} as opposed to {-scabies}.",
        "{-Syphilis} -ve, {+chlamydia} +ve.",
        "We are unable to fully exclude {?endocarditis}.",
        "{?Osteomyelitis} couldn't be definitively ruled out.",
    ],
    "people": [
        "She lives with her son, who has {-epilepsy}.",
        "His girlfriend has {-chlamydia} and he has {+urethritis}.",
        "Brought by his wife, who has noticed {+jaundice}.",
        "Tired by her husband's {-dementia}.",
        "A colleague is recovering from {-measles}.",
        "Fam. Hx: {-epilepsy}\nCurrent concerns: {+sciatica}",
        "FMHx:\n{-Lupus}: mother\nMaternal aunt: {-epilepsy}\nEVENTS OF THE STAY\n{+Sciatica} eased.",
        "Family history: {-lupus}.\n{+Sinusitis} was treated with amoxicillin.",
    ],
    "vaccines": [
        "Vaccinations:\n{-Measles} 2001\n{-Rabies} 2012\n\n{+Eczema} is quiet.",
        "She had {-measles}, {-mumps} and {-rubella} vaccines and has {+eczema}.",
        "Immunised against {-typhoid} and {-cholera}.",
        "Admitted with {+influenza}, vaccine declined.",
        "Immunizations: up to date.\nShe has {+eczema}.",
    ],
    "time": [
        "{<Appendectomy} in 1987, now with {+colitis}.",
        "{<Stroke} six months ago.",
        "Distant {<hepatitis}, presents with {+jaundice}.",
        "An ex-{<smoker}.",
        "{<Sarcoidosis} resolved in 2004.",
        "{+Ileus} resolved in three days.",
        "Advised to quit {+smoking}.",
        "Distant {+metastases}.",
    ],
}


@pytest.mark.parametrize("marked", [note for notes in NOTES.values() for note in notes])
def test_what_is_said_of_each_marked_word(marked):
    note = read_note(MARK.sub(r"\2", marked))

    def as_read(found):
        at = note.tokens.words.index(found[2].lower())
        mark = "<" if note.facts.time[at] == Time.PAST else "+"
        mark = "?" if note.facts.certainty[at] == Certainty.UNCERTAIN else mark
        return f"{{{mark if note.facts.is_present[at] else '-'}{found[2]}}}"

    assert MARK.sub(as_read, marked) == marked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("diverti-\nculitis", ["diverticulitis"]),
        ("HYPER-\r\n  TENSION", ["hypertension"]),
        ("vancomycin-\nresistant", ["vancomycin", "resistant"]),
        ("gout -\nasthma", ["gout", "asthma"]),
    ],
)
def test_a_word_broken_at_a_lines_end_is_one_word(text, expected):
    tokens = tokenize(text)
    assert (tokens.words, tokens.ends[-1]) == (expected, len(text))


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("DIET: Soft.,BRIEF H&P AND HOSPITAL COURSE:, gout", "hospital course"),
        ("COURSE: Quiet.,DISCHARGE INSTRUCTIONS/MEDICATIONS:, gout", "instructions"),
        ("MEDICATIONS: None.,PHYSICAL EXAMINATION,SKIN: gout", "findings"),
        ("PMH: None.\nCT OF THE LEFT KNEE: Swollen.\nIMPRESSION: gout", "findings"),
        ("HOSPITAL COURSE: Quiet.\nEcho: normal. She had gout", "hospital course"),
        ("HOSPITAL COURSE:\nPE: on heparin, and gout", "hospital course"),
        ("DIAGNOSES:\nImaging showed erosions\ngout", "discharge diagnoses"),
        ("LABS: Normal.\nPATHOLOGY: gout", "other"),
        ("Prior surgeries: for gout", "history"),
    ],
)
def test_headings_as_they_are_written(text, section):
    note = read_note(text)
    assert note.span(len(note.tokens) - 1, len(note.tokens) - 1, 0).section == section


@pytest.mark.parametrize("pair", ["candidate candida", "several severe", "extremely extremity", "entered enteric"])
def test_an_everyday_word_is_not_a_medical_one(pair):
    assert len(set(map(stem, pair.split()))) == 2


@pytest.mark.parametrize(
    "piece", ["a: no, ", "[ ] a ", "Denies:\n- ", "ab-\n", "FH: a\n", " ", "flu shot ", "| no ", "\n"]
)
def test_reading_takes_time_in_step_with_length(piece):
    def seconds(repeats):
        start = time.process_time()
        read_note("FH: a" + piece * repeats)
        return time.process_time() - start

    seconds(10)
    assert seconds(16_000) < 24 * seconds(2_000) + 0.05
