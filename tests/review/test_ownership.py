"""A chart has one owner, who changes only by a logged assignment."""

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from coding_app.accounts.services import update_user
from coding_app.charts.errors import Conflict
from coding_app.charts.models import CLAIM_IDLE_LIMIT, Chart, Event
from coding_app.charts.scoring import store_scores
from coding_app.charts.services import add_addendum
from coding_app.common.errors import InputError
from coding_app.registry.services import active_version
from coding_app.review import audits, claims, decisions, workflow
from coding_app.review.figures import Share, gather
from tests.charts.samples import SUBMITTED, fresh, scored_chart, scores
from tests.support.threads import at_once


def addendum(user, chart):
    store_scores(active_version(), {add_addendum(actor=user, chart=chart, text="Type 2."): scores()})


def lapse():
    Chart.objects.exclude(holder=None).update(claim_seen_at=timezone.now() - CLAIM_IDLE_LIMIT)


def assignments(chart):
    return list(chart.events.filter(kind=Event.Kind.ASSIGNED).values_list("text", flat=True))


def test_an_auditor_who_resumes_and_answers_leaves_the_chart_to_its_coder(coder, auditor):
    chart = workflow.hold(actor=coder, chart=scored_chart(), reason="Which type?")
    workflow.resume(actor=auditor, chart=chart)
    addendum(auditor, chart)
    assert claims.claim_next(actor=auditor) is None and claims.claim_next(actor=coder) == chart
    assert assignments(chart) == ["To cody, who began work on it"]


def test_a_half_coded_chart_comes_back_to_its_coder(coder, other_coder, auditor):
    chart = decisions.accept(actor=coder, chart=scored_chart(), code="427.31")
    workflow.finish(actor=coder, chart=scored_chart())
    lapse()
    addendum(auditor, chart)
    assert claims.claim_next(actor=other_coder) is None
    with pytest.raises(Conflict, match="assigned to cody"):
        decisions.undo(actor=other_coder, chart=chart)
    assert claims.claim_next(actor=coder) == chart


def test_a_chart_that_is_given_back_keeps_its_decisions_from_the_next_coders_undo(coder, other_coder):
    chart = decisions.accept(actor=coder, chart=scored_chart(), code="427.31")
    claims.release(actor=coder, chart=chart)
    assert claims.claim_next(actor=other_coder) == chart and assignments(chart)[-1].startswith("To nobody")
    with pytest.raises(InputError, match="only they can undo it"):
        decisions.undo(actor=other_coder, chart=chart)


def test_releasing_a_claim_does_not_undo_a_managers_assignment(coder, admin):
    chart = scored_chart()
    workflow.assign(actor=admin, chart_ids=[chart.pk], assignee=coder)
    decisions.accept(actor=coder, chart=chart, code="427.31")
    assert claims.release(actor=coder, chart=chart).assignee == coder


def test_an_addendum_neither_takes_a_claim_away_nor_makes_it_ownership(coder, other_coder, auditor):
    chart = claims.claim(actor=coder, chart=scored_chart())
    addendum(auditor, chart)
    assert claims.claim_next(actor=other_coder) is None and fresh(chart).assignee is None


@pytest.mark.parametrize("has_lapsed", [True, False])
def test_a_reassigned_chart_leaves_its_old_holder(coder, other_coder, admin, has_lapsed):
    chart = decisions.accept(actor=coder, chart=scored_chart(), code="427.31")
    if has_lapsed:
        lapse()
    workflow.assign(actor=admin, chart_ids=[chart.pk], assignee=other_coder)
    assert claims.claim_next(actor=coder) is None
    addendum(coder, chart)
    assert "427.31" in claims.claim_next(actor=other_coder).codes


def test_a_deactivated_users_charts_go_back_to_the_queue(coder, other_coder, admin):
    finished = workflow.finish(actor=coder, chart=scored_chart())
    held = workflow.hold(actor=coder, chart=scored_chart(), reason="Which type?")
    begun = decisions.accept(actor=coder, chart=scored_chart(), code="427.31")
    update_user(actor=admin, user=coder, role="coder", is_active=False)
    assert claims.claim_next(actor=other_coder) == begun
    assert workflow.resume(actor=other_coder, chart=held).holder == other_coder
    assert fresh(finished).assignee == coder
    addendum(admin, finished)
    assert fresh(finished).assignee is None and assignments(finished)[-1] == "To nobody, as cody is deactivated"


def test_no_chart_reaches_a_user_who_is_being_deactivated(transactional_db, make_user, admin):
    for number in range(5):
        user, free, given = make_user(f"leaver{number}"), scored_chart(), scored_chart()
        finished = workflow.finish(actor=user, chart=scored_chart())
        steps = [
            (
                update_user,
                {"actor": admin, "user": type(user).objects.get(pk=user.pk), "role": "coder", "is_active": False},
            ),
            (decisions.accept, {"actor": user, "chart": free, "code": "427.31"}),
            (workflow.assign, {"actor": admin, "chart_ids": [given.pk], "assignee": user}),
            (add_addendum, {"actor": admin, "chart": finished, "text": "Gout."}),
        ]

        def attempt(step):
            try:
                step[0](**step[1])
            except (InputError, PermissionDenied):
                return

        at_once(attempt, steps)
        assert not Chart.objects.filter(assignee=user).exists() and not Chart.objects.filter(holder=user).exists()


def test_an_auditor_can_correct_a_drawn_chart_and_it_still_counts_as_its_coders(coder, auditor, client_for):
    chart = workflow.finish(actor=coder, chart=scored_chart())
    [audit] = audits.draw_sample(actor=auditor, size=1, sampling="risk")
    on, pages = {"actor": auditor, "chart": chart}, client_for(auditor)
    workflow.reopen(**on, reason="To correct it")
    decisions.reject(**on, code="486", reason="Ruled out")
    assert "can be judged once it is finished again" in pages.get(audit.get_absolute_url()).text
    workflow.finish(**on)
    assert 'value="approve">Settle' in pages.get(audit.get_absolute_url()).text
    assert audits.approve(actor=auditor, audit=audit).audited_codes == SUBMITTED
    figures = gather(days=7, is_demo=False)
    assert (figures.finished_by_coder, figures.agreement) == ({"cody": 1}, Share(0, 1))


def test_an_auditor_who_may_not_judge_is_told_why(coder, auditor, admin, client_for):
    chart = scored_chart()
    workflow.assign(actor=admin, chart_ids=[chart.pk], assignee=coder)
    workflow.finish(actor=admin, chart=chart)
    [audit] = audits.draw_sample(actor=auditor, size=1, sampling="risk")
    assert audit.coder == coder and "has not worked on it" in client_for(admin).get(audit.get_absolute_url()).text


def test_every_reason_stays_on_the_chart_until_it_is_finished(coder, auditor):
    on = {"actor": coder, "chart": workflow.finish(actor=coder, chart=scored_chart())}
    [audit] = audits.draw_sample(actor=auditor, size=1, sampling="risk")
    audits.return_to_coder(actor=auditor, audit=audit, reasons={"486": "Ruled out"})
    workflow.hold(**on, reason="Was it?")
    workflow.resume(**on)
    workflow.hold(**on, reason="Which type?")
    addendum(auditor, on["chart"])
    assert fresh(on["chart"]).attention.splitlines()[1:] == [
        "Held by cody: Which type?",
        "Held by cody: Was it?",
        "Returned by audrey. 486: Ruled out",
    ]
    assert workflow.finish(**on).attention == ""
