import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from coding_app.charts.errors import Conflict
from coding_app.charts.models import CLAIM_IDLE_LIMIT, Chart, ChartPriority
from coding_app.review import claims, decisions, workflow
from tests.charts.samples import fresh, scored_chart, scores
from tests.support.threads import at_once


def test_twenty_simultaneous_claims_give_twenty_different_charts(transactional_db, django_user_model):
    users = [django_user_model.objects.create(username=f"coder{number}") for number in range(20)]
    charts = {scored_chart() for _ in users}
    claimed = at_once(lambda user: claims.claim_next(actor=user), users)
    assert set(claimed) == charts
    assert [fresh(chart).holder for chart in claimed] == users


def test_one_users_simultaneous_claims_give_one_chart(transactional_db, coder):
    first, *_ = [scored_chart() for _ in range(5)]
    assert at_once(lambda user: claims.claim_next(actor=user), [coder] * 5) == [first] * 5


def test_of_simultaneous_saves_from_one_revision_only_one_is_taken(transactional_db, coder):
    chart = scored_chart(codes=[])
    codes = ["427.31", "285.9", "274.9", "486"]
    results = at_once(lambda code: decisions.accept(actor=coder, chart=chart, code=code, revision=0), codes)
    assert sum(isinstance(result, Conflict) for result in results) == 3 and len(fresh(chart).codes) == 1


def test_the_order_of_claims(coder, other_coder, admin):
    demo, oldest = scored_chart(is_demo=True), scored_chart()
    risky, urgent, mine, theirs = scored_chart(result=scores(risk=9)), scored_chart(), scored_chart(), scored_chart()
    workflow.set_priority(actor=admin, chart_ids=[urgent.pk], priority=ChartPriority.HIGH)
    workflow.assign(actor=admin, chart_ids=[mine.pk], assignee=coder)
    workflow.assign(actor=admin, chart_ids=[theirs.pk], assignee=other_coder)
    for order, expected in [("age", mine), ("risk", risky), ("priority", urgent), ("age", oldest), ("age", demo)]:
        assert claims.claim_next(actor=coder, order=order) == expected
        workflow.finish(actor=coder, chart=expected)
    assert claims.claim_next(actor=coder) is None
    with pytest.raises(Conflict, match="assigned to cora"):
        claims.claim(actor=coder, chart=theirs)


def test_a_claim_keeps_others_out_until_it_has_been_idle(coder, other_coder):
    def idle():
        Chart.objects.update(claim_seen_at=timezone.now() - CLAIM_IDLE_LIMIT)

    chart = claims.claim(actor=coder, chart=scored_chart())
    with pytest.raises(Conflict, match="cody is working on this chart"):
        decisions.accept(actor=other_coder, chart=chart, code="285.9")
    idle()
    claims.keep_alive(actor=coder, chart=chart)
    assert claims.claim_next(actor=other_coder) is None
    idle()
    assert claims.claim_next(actor=other_coder) == chart
    claims.keep_alive(actor=coder, chart=chart)
    assert fresh(chart).holder == other_coder


def test_two_charts_in_two_tabs_both_stay_claimed(coder, other_coder):
    first, second = scored_chart(), scored_chart()
    claims.claim(actor=coder, chart=first)
    decisions.accept(actor=coder, chart=second, code="427.31")
    assert claims.claim_next(actor=other_coder) is None
    assert claims.claim_next(actor=coder) == second


def test_only_an_admin_releases_someone_elses_claim(coder, auditor, admin):
    chart = claims.claim(actor=coder, chart=scored_chart())
    with pytest.raises(PermissionDenied):
        claims.release(actor=auditor, chart=chart)
    assert claims.release(actor=admin, chart=chart).holder is None


def test_a_coder_cannot_direct_the_queue(coder):
    chart = scored_chart()
    for attempt in (
        lambda: workflow.assign(actor=coder, chart_ids=[chart.pk], assignee=coder),
        lambda: workflow.set_priority(actor=coder, chart_ids=[chart.pk], priority=ChartPriority.HIGH),
        lambda: workflow.send_to_review(actor=coder, reasons={chart.pk: "x"}),
    ):
        with pytest.raises(PermissionDenied):
            attempt()
