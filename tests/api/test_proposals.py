import pytest

from coding_app.terminology.book import NoteKind, TabularNote
from tests.charts.samples import guided_scores, scored_chart, waiting_chart


@pytest.fixture
def decide(api):
    scored_chart("A1", result=guided_scores(), codes=[])
    return lambda action, **fields: api.send("/decisions/A1", {"action": action} | fields)


def indicators(response):
    return {each["code"]: each["present_on_admission"] for each in response.json()["decisions"] if each["position"]}


@pytest.mark.parametrize("route", ["charts", "suggestions"])
def test_a_chart_has_its_proposals_and_their_reasons(api, decide, route):
    chart = api.fetch(f"/{route}/A1").json()
    assert (chart["principal"], chart["principal_reason"]) == ("402.91", "It is the first discharge diagnosis.")
    by_code = {each["code"]: each for each in chart["suggestions"]}
    assert (by_code["427.31"]["poa"], by_code["427.31"]["poa_reason"]) == ("N", "It began in the stay.")
    assert (by_code["285.9"]["index_path"], by_code["428.23"]["condition"]) == ("Anemia, <simple>", "402.91")
    assert by_code["402.91"]["rules"] == [
        {"rule": "with", "source": "Guidelines I.A.15", "says": "Hypertension with heart failure is one code."}
    ]


def test_an_unscored_chart_proposes_nothing(api):
    waiting_chart("A2")
    chart = api.fetch("/charts/A2").json()
    assert (chart["principal"], chart["assigned"][0]["poa"], chart["assigned"][0]["rules"]) == (None, None, [])


def test_the_sure_suggestions_are_one_decision(decide):
    assert decide("accept_sure").json()["codes"] == ["427.31", "402.91", "428.23", "V16.3"]
    assert decide("accept_sure").status_code == 422
    assert decide("undo").json()["codes"] == []
    assert decide("accept_sure", codes=["42823"], revision=0).status_code == 409
    assert decide("accept_sure", codes=["42823"], revision=2).json()["codes"] == ["428.23"]


def test_proposals_are_confirmed_together_or_apart(decide):
    decide("accept", code="427.31")
    assert indicators(decide("confirm_proposals", principal=False)) == {"427.31": "N"}
    decide("undo")
    assert indicators(decide("confirm_proposals", poa=False)) == {"402.91": "", "427.31": ""}
    decide("undo")
    assert indicators(decide("confirm_proposals")) == {"402.91": "Y", "427.31": "N"}
    assert decide("confirm_proposals").status_code == 422


def test_a_code_has_its_notes(api, monkeypatch):
    notes = {"428.23": [TabularNote("428", NoteKind.CODE_FIRST, "hypertensive heart disease")]}
    monkeypatch.setattr("coding_app.api.reference.notes_for", lambda _, code: notes[code])
    assert api.fetch("/codes/42823").json()["notes"] == [
        {"code": "428", "kind": "Code first", "text": "hypertensive heart disease"}
    ]
