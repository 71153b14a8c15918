"""Claims: the lock that keeps two people off one chart. It lapses when its holder is idle."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts import lifecycle
from coding_app.charts.models import Chart, ChartQuerySet, State, claim_cutoff
from coding_app.charts.services import lock
from coding_app.common.errors import InputError
from coding_app.review.changes import begin
from coding_app.review.filters import ORDERS


def in_hand(user: User) -> ChartQuerySet:
    """The open charts that the user holds, the latest first. A lapsed claim on someone else's chart is over."""
    still_theirs = Q(claim_seen_at__gte=claim_cutoff()) | Q(assignee=None) | Q(assignee=user)
    return Chart.objects.filter(still_theirs, holder=user, state=State.OPEN).order_by("-claim_seen_at")


@transaction.atomic
def claim_next(*, actor: User, order: str = "priority") -> Chart | None:
    """A chart that the user already holds; else one assigned to them; else a real one; else a demo."""
    if order not in ORDERS:
        raise InputError(f"The order must be one of {', '.join(ORDERS)}.")
    begin(actor)
    chart = in_hand(actor).select_for_update(no_key=True).first()
    free = Chart.objects.free().select_for_update(no_key=True, skip_locked=True).order_by(*ORDERS[order])
    for assignee, is_demo in ((actor, False), (None, False), (actor, True), (None, True)):
        chart = chart or free.filter(assignee=assignee, is_demo=is_demo).first()
    if chart:
        lifecycle.make(chart, lifecycle.CLAIM, actor)
        chart.save()
    return chart


@transaction.atomic
def claim(*, actor: User, chart: Chart) -> Chart:
    """One that scoring set aside can be claimed here too, to be coded by hand."""
    begin(actor)
    chart = lock(chart)
    lifecycle.make(chart, lifecycle.CLAIM, actor)
    chart.save()
    return chart


def keep_alive(*, actor: User, chart: Chart) -> None:
    """Renew the claim of a user who is reading. It never takes a chart."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    Chart.objects.filter(pk=chart.pk, holder=actor).update(claim_seen_at=timezone.now())


@transaction.atomic
def release(*, actor: User, chart: Chart) -> Chart:
    begin(actor)
    chart = lock(chart)
    lifecycle.release(chart, actor)
    chart.save()
    return chart
