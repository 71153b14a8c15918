from datetime import date

from coding_app.encounter import Case, Diagnosis, Document, Stay


def test_a_stay_takes_each_fact_from_the_first_that_gives_it():
    newborn, later = Stay(age=0), Stay("P1", 40, "", date(2024, 1, 2))
    assert newborn.completed_by(later, Stay("P2", sex="F")) == Stay("P1", 0, "F", date(2024, 1, 2))


def test_a_code_that_stays_on_a_case_keeps_its_indicator():
    case = Case("A1", (Document("Gout."),), (Diagnosis("274.9", poa="N"), Diagnosis("486", poa="Y")))
    assert case.with_codes(["428.0", "274.9"]).diagnoses == (Diagnosis("428.0"), Diagnosis("274.9", poa="N"))


def test_a_case_never_shows_its_text():
    case = Case("A1", (Document("Gout."), Document("Seen again.")))
    assert case.text == "Gout.\n\nSeen again."
    assert "Gout" not in repr(case)
