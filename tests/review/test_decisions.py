import pytest
from django.core.exceptions import PermissionDenied

from coding_app.accounts.models import AccessRecord
from coding_app.charts.errors import Conflict
from coding_app.charts.models import State
from coding_app.common.errors import InputError
from coding_app.engine.results import CodeScore
from coding_app.review import claims, decisions, workflow
from coding_app.review.models import Origin
from tests.charts.samples import NOTE, SUBMITTED, fresh, scored_chart, scores


@pytest.fixture
def on(coder):
    return {"actor": coder, "chart": scored_chart(age=70, sex="M")}


def test_finishing_accepts_nothing(on):
    assert workflow.finish(**on).codes == SUBMITTED


def test_a_decision_records_who_made_it_and_what_the_model_said(on):
    for code in ("42731", "274.9", "401.9"):
        chart = decisions.accept(**on, code=code)
    assert chart.codes == [*SUBMITTED, "427.31", "274.9"] and chart.holder == on["actor"]
    assert list(chart.decisions.values_list("origin", "probability", "flags", "version")) == [
        (Origin.SUGGESTED, 0.92, ["missing"], chart.scoring.version_id),
        (Origin.MANUAL, None, [], None),
        (Origin.SUBMITTED, 0.95, [], chart.scoring.version_id),
    ]


def test_only_what_the_page_offered_counts_as_suggested(coder):
    result = scores()
    result.suggestions.append(CodeScore("274.9", 0.01, 0.01))
    on = {"actor": coder, "chart": scored_chart(result=result)}
    decisions.accept(**on, code="274.9")
    decisions.accept(**on, code="428.23")
    chart = decisions.reject(**on, code="250.0", reason="Not documented")
    assert list(chart.decisions.values_list("origin", "probability")) == [
        (Origin.MANUAL, 0.01),
        (Origin.SUGGESTED, 0.9),
        (Origin.SUGGESTED, 0.8),
    ]


def test_a_swap_keeps_the_place_and_present_on_admission(on):
    decisions.set_poa(**on, code="428.9", poa="Y")
    decisions.accept(**on, code="428.23")
    chart = decisions.swap(**on, code="428.9", to="428.23")
    assert chart.codes == ["428.23", "401.9", "486"]
    assert chart.decisions.get(code="428.23").poa == "Y" and chart.decisions.get(code="428.9").swapped_to == "428.23"


def test_every_step_can_be_undone_in_turn(on):
    def state():
        chart = fresh(on["chart"])
        rows = chart.decisions.values_list("code", "verdict", "reason", "poa", "evidence", "user", "probability")
        return chart.codes, list(rows), list(chart.overrides.values_list("code", "reason"))

    steps = [
        (decisions.accept, {"code": "174.9"}),
        (decisions.override, {"code": "174.9", "rule": "sex_conflict", "reason": "Documented"}),
        (decisions.move, {"code": "174.9", "position": 0}),
        (decisions.set_poa, {"code": "486", "poa": "N"}),
        (decisions.attach_evidence, {"code": "276.8", "start": 3, "end": 9}),
        (decisions.swap, {"code": "428.9", "to": "428.23"}),
        (decisions.reject, {"code": "174.9", "reason": "Family history"}),
    ]
    states = []
    for service, values in steps:
        states.append(state())
        service(**on, **values)
        assert state() != states[-1]
    for earlier in reversed(states):
        decisions.undo(**on)
        assert state() == earlier
    with pytest.raises(InputError, match="nothing to undo"):
        decisions.undo(**on)
    assert on["chart"].events.filter(kind="undone").count() == len(steps)


@pytest.mark.parametrize(
    ("service", "values", "message"),
    [
        (decisions.accept, {"code": "999.99"}, "not a code in ICD-9-CM"),
        (decisions.accept, {"code": "390-459"}, "range of codes"),
        (decisions.reject, {"code": "486", "reason": " "}, "The reason is empty"),
        (decisions.reject, {"code": "274.9", "reason": "x"}, "neither on this chart nor suggested"),
        (decisions.swap, {"code": "486", "to": "999.99"}, "not a code"),
        (decisions.swap, {"code": "486", "to": "486"}, "other than 486"),
        (decisions.move, {"code": "486", "position": 3}, "from 0 to 2"),
        (decisions.set_poa, {"code": "427.31", "poa": "Y"}, "not on this chart"),
        (decisions.set_poa, {"code": "486", "poa": "X"}, "must be one of"),
        (decisions.attach_evidence, {"code": "486", "start": 5, "end": len(NOTE) + 1}, "stretch of the note"),
        (decisions.override, {"code": "486", "rule": "sex_conflict", "reason": "x"}, "does not break"),
        (workflow.hold, {"reason": ""}, "The reason is empty"),
        (workflow.resume, {}, "not on hold"),
        (workflow.reopen, {"reason": "x"}, "not finished"),
    ],
)
def test_a_refused_change_leaves_no_trace(on, service, values, message):
    with pytest.raises(InputError, match=message):
        service(**on, **values)
    chart = fresh(on["chart"])
    assert (chart.codes, chart.revision, chart.holder, chart.decisions.count()) == (SUBMITTED, 0, None, 0)


def test_a_stale_revision_is_a_conflict(on):
    decisions.accept(**on, code="427.31", revision=0)
    with pytest.raises(Conflict, match="another tab"):
        decisions.reject(**on, code="427.31", reason="x", revision=0)


def test_some_edits_block_finishing_and_others_need_a_reason(on):
    decisions.accept(**on, code="250.0")
    decisions.accept(**on, code="174.9")
    with pytest.raises(InputError, match="Not billable: 250.0.*Sex conflict: 174.9"):
        workflow.finish(**on)
    with pytest.raises(InputError, match="cannot be overridden"):
        decisions.override(**on, code="250.0", rule="not_billable", reason="x")
    decisions.swap(**on, code="250.0", to="250.00")
    decisions.override(**on, code="174.9", rule="sex_conflict", reason="Transgender patient")
    assert workflow.finish(**on).state == State.FINISHED


def test_a_chart_with_no_codes_cannot_be_finished(coder):
    with pytest.raises(InputError, match="at least one code"):
        workflow.finish(actor=coder, chart=scored_chart(codes=[]))


def test_a_held_chart_leaves_the_queue_and_comes_back_to_its_coder(on, other_coder):
    workflow.hold(**on, reason="Which type of diabetes?")
    assert claims.claim_next(actor=on["actor"]) is None
    with pytest.raises(Conflict, match="on hold"):
        decisions.accept(**on, code="427.31")
    assert workflow.resume(actor=other_coder, chart=on["chart"]).holder is None
    assert claims.claim_next(actor=other_coder) is None
    assert claims.claim_next(actor=on["actor"]) == on["chart"]


def test_a_finished_chart_is_fixed_until_its_coder_or_an_auditor_reopens_it(on, other_coder):
    workflow.finish(**on)
    with pytest.raises(Conflict, match="finished"):
        decisions.accept(**on, code="427.31")
    with pytest.raises(PermissionDenied):
        workflow.reopen(actor=other_coder, chart=on["chart"], reason="x")
    workflow.reopen(**on, reason="Missed one")
    assert "427.31" in decisions.accept(**on, code="427.31").codes


def test_a_deactivated_user_can_change_nothing(on):
    on["actor"].is_active = False
    with pytest.raises(PermissionDenied):
        decisions.accept(**on, code="427.31")


def test_changes_reach_the_access_log_without_codes_or_reasons(on):
    decisions.reject(**on, code="486", reason="A private matter")
    line = AccessRecord.objects.first()
    assert (line.username, line.action, line.target, line.detail) == (
        "cody",
        "change",
        on["chart"].log_target,
        "rejected",
    )
