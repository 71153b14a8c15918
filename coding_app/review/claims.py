"""Who is working on which chart. A user holds at most one, and the claim lapses when they are idle."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart, Event, State
from coding_app.charts.services import lock
from coding_app.errors import InputError
from coding_app.review.changes import begin, record
from coding_app.review.filters import ORDERS

_NOT_OPEN: dict[str, str] = {
    State.WAITING: "This chart has not been scored yet.",
    State.HELD: "This chart is on hold. Resume it first.",
    State.FINISHED: "This chart is finished. Reopen it first.",
    State.HISTORY: "This chart is coded history. Reopen it first.",
}


@transaction.atomic
def claim_next(*, actor: User, order: str = "priority") -> Chart | None:
    """The chart that the user already holds; else one assigned to them; else a real one; else a demo."""
    if order not in ORDERS:
        raise InputError(f"The order must be one of {', '.join(ORDERS)}.")
    begin(actor)
    chart = Chart.objects.select_for_update(no_key=True).filter(holder=actor).first()
    free = Chart.objects.free().select_for_update(no_key=True, skip_locked=True).order_by(*ORDERS[order])
    for assignee, is_demo in ((actor, False), (None, False), (actor, True), (None, True)):
        chart = chart or free.filter(assignee=assignee, is_demo=is_demo).first()
    if chart:
        take(actor, chart)
        chart.save()
    return chart


@transaction.atomic
def claim(*, actor: User, chart: Chart) -> Chart:
    """Claim this chart, giving up any other. One that scoring set aside can be claimed here, to be coded by hand."""
    begin(actor)
    chart = lock(chart)
    if chart.state == State.SET_ASIDE:
        chart.state = State.OPEN
    take(actor, chart)
    chart.save()
    return chart


def obstacle(actor: User, chart: Chart) -> str:
    """Why the user cannot work on the chart now, or nothing if they can."""
    if chart.state != State.OPEN:
        return _NOT_OPEN.get(chart.state, "This chart could not be scored.")
    if chart.holder_id == actor.pk:
        return ""
    if chart.is_claimed:
        return f"{chart.holder} is working on this chart."
    if chart.assignee_id not in (None, actor.pk) and not actor.can_audit:
        return f"This chart is assigned to {chart.assignee}."
    return ""


def take(actor: User, chart: Chart) -> None:
    """Make or renew the claim on a locked chart, which the caller saves."""
    if reason := obstacle(actor, chart):
        raise Conflict(reason)
    if chart.holder_id != actor.pk:
        Chart.objects.filter(holder=actor).update(holder=None, claim_seen_at=None)
        record(actor, chart, Event.Kind.CLAIMED)
    chart.holder, chart.claim_seen_at = actor, timezone.now()


def keep_alive(*, actor: User, chart: Chart) -> None:
    """Renew the claim of a user who is reading. It never takes a chart."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    Chart.objects.filter(pk=chart.pk, holder=actor).update(claim_seen_at=timezone.now())


@transaction.atomic
def release(*, actor: User, chart: Chart) -> Chart:
    begin(actor)
    chart = lock(chart)
    if chart.holder_id is not None:
        if chart.holder_id != actor.pk and not actor.is_admin:
            raise PermissionDenied("Only an admin can release someone else's claim.")
        record(actor, chart, Event.Kind.RELEASED, text=f"Held by {chart.holder}")
        chart.drop_claim()
        chart.save()
    return chart
