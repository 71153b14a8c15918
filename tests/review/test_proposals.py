"""Accepting the sure suggestions, and confirming the proposals: each is one step, and nothing happens unasked."""

from dataclasses import replace

import pytest

from coding_app.charts.models import Event
from coding_app.charts.scoring import store_scores
from coding_app.common.errors import InputError
from coding_app.engine.results import ShortlistEntry
from coding_app.review import decisions, workflow
from coding_app.review.conditions import group_offers
from coding_app.review.proposals import proposed_indicators, proposed_principal
from coding_app.review.worksheet import Worksheet
from tests.charts.samples import fresh, guided_scores, scored_chart, scores

SURE = ["427.31", "402.91", "428.23", "V16.3"]


@pytest.fixture
def chart(db):
    return scored_chart(result=guided_scores(), codes=[])


@pytest.fixture
def on(chart, coder):
    return {"actor": coder, "chart": chart}


@pytest.fixture
def act(chart, coder, client_for):
    client = client_for(coder)
    return lambda **fields: client.post(f"/charts/{chart.pk}/act/", {"token": "t", "revision": 0} | fields)


def indicators(chart):
    return {decision.code: decision.poa for decision in chart.decisions.all() if decision.poa}


def principal(chart):
    proposal = proposed_principal(Worksheet(fresh(chart)))
    return proposal and proposal.row.code


def sure_codes(chart):
    return group_offers(Worksheet(chart)).sure_codes


def test_the_sure_ones_are_accepted_and_undone_together(on, chart):
    decisions.accept(**on, code="285.9")
    assert decisions.accept_sure(**on).codes == ["285.9", *SURE]
    assert {(each.origin, each.verdict) for each in chart.decisions.all()} == {("suggested", "accepted")}
    assert chart.decisions.get(code="428.23").probability == 0.9 and indicators(chart) == {}
    with pytest.raises(InputError, match="no sure suggestion"):
        decisions.accept_sure(**on)
    assert decisions.undo(**on).codes == ["285.9"]
    assert [event.code for event in chart.events.filter(kind=Event.Kind.UNDONE)] == SURE


def test_a_likely_code_that_needs_thought_is_not_sure(db):
    result = scores()
    result.suggestions.append(replace(result.suggestions[0], code="174.9"))
    result.shortlist += [ShortlistEntry("174.9", 0.92), ShortlistEntry("428.23", 0.9)]
    # 428.23 is to replace 428.9, and 250.0 lacks a digit.
    assert sure_codes(scored_chart(result=result, sex="F")) == ["427.31", "174.9"]
    assert sure_codes(scored_chart(result=result, sex="M")) == ["427.31"]


def test_the_page_accepts_what_it_showed_and_only_once(act, chart):
    store_scores(chart.scoring.version, {chart: scores()})
    for _ in range(2):
        assert act(action="accept_sure", codes="402.91 428.23").json()["produced"] == 1
    assert fresh(chart).codes == ["402.91", "428.23"] and chart.undo_steps.count() == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "accept_sure"},
        {"action": "accept_sure", "codes": "427.31 nonsense"},
        {"action": "confirm"},
        {"action": "confirm", "principal": "402.91", "indicators": "402.91"},
        {"action": "confirm", "principal": "402.91", "indicators": "402.91:Q"},
        {"action": "confirm", "principal": "402.91", "indicators": "402.91:Y 486:Y"},
    ],
)
def test_a_step_with_a_fault_changes_nothing(act, chart, fields):
    assert act(**fields).status_code == 400
    assert fresh(chart).codes == [] and not chart.decisions.exists() and not chart.undo_steps.exists()


def test_a_proposal_that_nobody_confirms_is_not_stored(on, chart):
    decisions.accept_sure(**on)
    assert workflow.finish(**on).codes == SURE and indicators(chart) == {}


def test_proposals_are_confirmed_and_undone_together(on, chart):
    for code in ("427.31", "428.23", "V16.3"):
        decisions.accept(**on, code=code)
    decisions.set_poa(**on, code="428.23", poa="W")
    assert decisions.confirm_proposals(**on).codes == ["402.91", "427.31", "428.23", "V16.3"]
    assert indicators(chart) == {"402.91": "Y", "427.31": "N", "428.23": "W"}  # V16.3 is exempt.
    assert principal(chart) is None and proposed_indicators(Worksheet(fresh(chart))) == {}
    assert decisions.undo(**on).codes == ["427.31", "428.23", "V16.3"]
    assert indicators(chart) == {"428.23": "W"} and principal(chart) == "402.91"


def test_the_page_confirms_once_what_is_sent_twice(act, chart):
    for _ in range(2):
        assert act(action="confirm", principal="402.91", indicators="402.91:Y").json()["produced"] == 1
    assert (fresh(chart).codes, indicators(chart), chart.undo_steps.count()) == (["402.91"], {"402.91": "Y"}, 1)


def test_the_coders_own_principal_diagnosis_ends_the_proposal(on, chart):
    decisions.accept_sure(**on)
    decisions.move(**on, code="V16.3", position=2)
    assert principal(chart) == "402.91"
    decisions.move(**on, code="428.23", position=0)
    assert principal(chart) is None and decisions.confirm_proposals(**on).codes[0] == "428.23"
    for _ in range(2):
        decisions.undo(**on)
    assert principal(chart) == "402.91"
    decisions.reject(**on, code="402.91", reason="Not documented")
    assert principal(chart) is None


def test_a_sibling_taken_in_its_place_ends_the_proposal(coder):
    chart = scored_chart(result=replace(guided_scores(), principal="250.00"), codes=[])
    assert principal(chart) == "250.00"
    assert principal(decisions.accept(actor=coder, chart=chart, code="250.01")) is None


def test_a_reopened_chart_keeps_its_principal_diagnosis(on, chart):
    decisions.accept_sure(**on)
    workflow.finish(**on)
    assert principal(workflow.reopen(**on, reason="One more")) is None
