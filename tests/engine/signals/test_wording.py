"""The starter on model-written sentences."""

import pytest

from coding_app.demo.summaries import load_summaries
from coding_app.encounter import Case

SUGGESTED = [
    ("Admitted with CHF exacerbation and afib.", "428.0 427.31"),
    ("No fever, but has pneumonia.", "486"),
    ("Pneumonia, not improving.", "486"),
    ("Probable pneumonia, treated with ceftriaxone.", "486"),
    ("Mother had breast cancer.", "V16.3"),
    ("Father died of colon cancer at 60.", "V16.0"),
    ("FH: sister with diabetes.", "V18.0"),
    ("PMH: HTN, HLD, GERD, hypothyroidism.", "401.9 272.4 530.81 244.9"),
    ("A-fib on Coumadin; CKD 3.", "427.31 V58.61 585.3"),
    ("Brother - MI at 50", "V17.3"),
    ("Kawasaki disease, resolving.", "446.1"),
    ("Code status: do not resuscitate.", "V49.86"),
    ("AKI and a UTI.", "584.9 599.0"),
    ("pt w/ copd exacerbation, t2dm and osa", "491.21 250.00 327.23"),
    ("He had a heart attack on Monday.", "410.91"),
    ("NSTEMI, s/p CABG in 2004.", "410.71 V45.81"),
    ("CKD stage III.", "585.3"),
    ("Hypertension. ESRD on HD.", "403.91 585.6 V45.11"),
    ("Heart failure, systolic, acute on chronic.", "428.23"),
    ("Septic shock from C. diff colitis.", "785.52 008.45"),
    ("History of breast cancer.", "V10.3"),
    ("Denies chest pain. Has cellulitis of the left leg.", "682.6"),
    ("No chest pain, cellulitis improving.", "682.9"),
    ("No improvement in her hyponatremia.", "276.1"),
    ("Pneumonia cannot be ruled out.", "486"),
    ("Cannot exclude pulmonary embolism.", "415.19"),
    ("MI was ruled out, and he was treated for GERD.", "530.81"),
    ("Admitted with pancreatitis and pneumonia was ruled out.", "577.0"),
    ("Her daughter reports that she has dementia.", "294.20"),
    ("Lives with his son and has gout.", "274.9"),
    ("Diabetes without complications, hypertension and gout.", "401.9 274.9"),
    ("Gram negative sepsis.", "038.40"),
    ("Metastatic pancreatic cancer with liver mets.", "157.9 197.7"),
    ("Anaemia and oesophageal varices.", "285.9 456.1"),
    ("Ménière's disease.", "386.00"),
    ("Family history: father had a stroke.\n\nAdmitted with asthma exacerbation.", "493.92"),
    ("DISCHARGE DIAGNOSES:\nno pneumonia\nhypokalemia\n", "276.8"),
    ("ALLERGIES: penicillin\n", "V14.0"),
]
NOT_SUGGESTED = [
    ("No evidence of pneumonia.", "486"),
    ("Pneumonia was ruled out.", "486"),
    ("Suspected pneumonia on admission. Pneumonia was later ruled out.", "486"),
    ("CT ruled out pulmonary embolism.", "415.19"),
    ("She ruled out for MI.", "410.91 410.90"),
    ("Denies fever, chills, nausea or chest pain.", "780.60 780.64 787.02 786.50"),
    ("Doppler was negative for DVT.", "453.40"),
    ("The scan did not show appendicitis.", "541"),
    ("He does not have diabetes.", "250.00"),
    ("No history of asthma or COPD.", "493.90 496"),
    ("There was no evidence of acute\r\npancreatitis.", "577.0"),
    ("He was not found to have diabetes.", "250.00"),
    ("We do not think she has sepsis.", "038.9"),
    ("Asthma - denies", "493.90"),
    ("Come back to the ER with any new headache.", "784.0"),
    ("Urine grew Klebsiella pneumoniae, as many times before.", "482.0 486 296.00"),
    ("HIV negative.", "042"),
    ("Sepsis is unlikely.", "038.9 995.91"),
    ("Diabetes: no", "250.00"),
    ("Mother had breast cancer.", "174.9"),
    ("Colon cancer in his father.", "153.9"),
    ("His wife has dementia.", "294.20"),
    ("FAMILY HISTORY:\nDiabetes and hypertension.\n", "250.00 401.9"),
    ("No family history of breast cancer.", "V16.3 174.9"),
    ("Return if you develop chest pain.", "786.50"),
    ("Call your doctor for fever or shortness of breath.", "780.60 786.05"),
    ("Should he develop a rash, stop the drug.", "782.1"),
    ("Heparin for DVT prophylaxis.", "453.40"),
    ("Senna p.r.n. constipation.", "564.00"),
    ("The risks, including bleeding and stroke, were discussed.", "434.91"),
    ("She wears hearing aids.", "042"),
    ("ALL MEDICATIONS WERE GIVEN AS ORDERED.", "204.00 424.1"),
    ("All goals were met.", "199.1"),
]


def probability(scores, code):
    return next((score.probability for score in scores.suggestions if score.code == code), 0)


def quoted(text, score):
    return [text[span.start : span.end] for span in score.evidence]


@pytest.mark.parametrize(("text", "codes"), SUGGESTED)
def test_what_the_patient_has_is_suggested_with_evidence(read, text, codes):
    best = {score.code for score in read(text).suggestions[:5] if score.evidence and score.probability >= 0.1}
    assert set(codes.split()) <= best


@pytest.mark.parametrize(("text", "codes"), NOT_SUGGESTED)
def test_what_is_denied_feared_or_a_relatives_is_not_suggested(read, text, codes):
    scores = read(text)
    assert {code: probability(scores, code) for code in codes.split() if probability(scores, code) >= 0.1} == {}


def test_a_probable_diagnosis_is_marked_uncertain(read):
    best = read("Probable pneumonia, treated with ceftriaxone.").suggestions[0]
    assert (best.code, best.evidence[0].status) == ("486", "uncertain")


def test_evidence_is_exact_after_an_emoji_and_crlf(read):
    text = "🙂 Seen today.\r\n\r\nFinal diagnosis:\r\n  She is being sent home with new atrial\r\nfibrillation"
    best = read(text).suggestions[0]
    assert (best.code, quoted(text, best)) == ("427.31", ["atrial\r\nfibrillation"])
    assert best.evidence[0].section == "discharge diagnoses"


def test_every_suggestion_has_spans_or_topic_words(read):
    suggestions = read("Admitted with pneumonia and a fractured wrist.").suggestions
    assert len(suggestions) == 200
    assert all(score.evidence or (score.topic_words and "topics alone" in score.reason) for score in suggestions)


def test_listed_diagnoses_come_before_symptoms_and_vaguer_codes(read):
    text = "HOSPITAL COURSE: Cough, fever and pain. COPD and gout.\n"
    text += "DISCHARGE DIAGNOSES:\n1. COPD exacerbation.\n2. Hypokalemia.\n"
    codes = [score.code for score in read(text).suggestions]
    assert set(codes[:2]) == {"491.21", "276.8"}
    assert codes.index("274.9") < min(map(codes.index, ("786.2", "780.60", "780.96", "496")))


def test_a_code_of_the_other_sex_is_held_back(read):
    assert (
        probability(read("Prostate cancer.", sex="F"), "185")
        < 0.3
        < probability(read("Prostate cancer.", sex="M"), "185")
    )


def test_most_codes_of_the_synthetic_summaries_are_in_the_top_fifteen(starter):
    found = total = 0
    for summary in load_summaries():
        (scores,) = starter.score([Case.of("note", summary.case.text)], top=15)
        found += len(set(summary.correct_codes) & {score.code for score in scores.suggestions})
        total += len(summary.correct_codes)
    assert found / total >= 0.7
