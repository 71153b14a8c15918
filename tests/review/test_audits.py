import pytest
from django.core.exceptions import PermissionDenied

from coding_app.charts.errors import Conflict
from coding_app.charts.models import State
from coding_app.common.errors import InputError
from coding_app.review import audits, claims, decisions, workflow
from coding_app.review.models import AuditState
from tests.charts.samples import SUBMITTED, fresh, scored_chart, scores


def finished(user, **options):
    return workflow.finish(actor=user, chart=scored_chart(**options))


def draw(auditor, size=50, sampling="random", **options):
    return audits.draw_sample(actor=auditor, size=size, sampling=sampling, **options)


def test_a_sample_never_holds_the_auditors_own_work_or_a_chart_twice(coder, auditor, admin):
    finished(auditor), finished(coder, is_demo=True), scored_chart()
    shared_work = decisions.accept(actor=auditor, chart=scored_chart(), code="427.31")
    claims.release(actor=auditor, chart=shared_work)
    workflow.finish(actor=coder, chart=shared_work)
    wanted = finished(coder)
    [audit] = draw(auditor)
    assert audit.chart == wanted and draw(auditor) == []
    audits.approve(actor=auditor, audit=audit)
    assert draw(auditor) == []
    workflow.reopen(actor=coder, chart=wanted, reason="Second thoughts")
    workflow.finish(actor=coder, chart=wanted)
    assert [again.chart for again in draw(auditor)] == [wanted]
    with pytest.raises(PermissionDenied):
        audits.approve(actor=auditor, audit=draw(admin, coder=auditor)[0])
    with pytest.raises(PermissionDenied):
        draw(coder)


def test_samples_by_risk_and_at_random(coder, auditor):
    charts = [finished(coder, result=scores(risk=risk)) for risk in range(16)]
    assert [audit.chart for audit in draw(auditor, 2, "risk")] == [charts[15], charts[14]]
    shuffled = [audit.chart for audit in draw(auditor)]
    assert set(shuffled) == set(charts[:14]) and shuffled not in (charts[:14], charts[13::-1])


def test_an_audit_is_returned_answered_and_settled(coder, other_coder, auditor):
    chart = finished(coder)
    [audit] = draw(auditor)
    assert not audits.visible_to(coder).exists()
    with pytest.raises(InputError, match="at least one reason"):
        audits.return_to_coder(actor=auditor, audit=audit, reasons={"486": " "})
    audits.return_to_coder(actor=auditor, audit=audit, reasons={"486": "Ruled out"})
    assert (fresh(chart).state, fresh(chart).assignee) == (State.OPEN, coder)
    assert audits.visible_to(coder).exists() and not audits.visible_to(other_coder).exists()
    with pytest.raises(Conflict, match="finished again"):
        audits.approve(actor=auditor, audit=audit)
    with pytest.raises(PermissionDenied):
        audits.answer(actor=other_coder, audit=audit, text="Mine")
    audits.answer(actor=coder, audit=audit, text="Agreed")
    decisions.reject(actor=coder, chart=chart, code="486", reason="Ruled out")
    workflow.finish(actor=coder, chart=chart)
    with pytest.raises(PermissionDenied):
        audits.approve(actor=coder, audit=audit)
    audit = audits.approve(actor=auditor, audit=audit)
    assert (audit.state, audit.audited_codes) == (AuditState.SETTLED, SUBMITTED)
    assert list(audit.messages.values_list("code", "text")) == [("486", "Ruled out"), ("", "Agreed")]


def test_the_page_refuses_to_approve_a_chart_that_changed_or_was_marked_wrong(coder, auditor, client_for):
    chart = finished(coder)
    [audit] = draw(auditor)
    client, approval = client_for(auditor), {"step": "approve", "revision": chart.revision}
    page = client.post(audit.get_absolute_url(), approval | {"reason:486": "Ruled out"}).text
    assert "marked a code as wrong" in page and 'value="Ruled out"' in page
    workflow.reopen(actor=coder, chart=chart, reason="x")
    workflow.finish(actor=coder, chart=chart)
    assert "was changed" in client.post(audit.get_absolute_url(), approval).text
    audit.refresh_from_db()
    assert audit.state == AuditState.DRAWN
