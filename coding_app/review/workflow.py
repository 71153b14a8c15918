"""Moving a chart between the queue's states, and between people."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Q, QuerySet

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts import lifecycle
from coding_app.charts.history import record
from coding_app.charts.models import CODED, Chart, ChartPriority, Event
from coding_app.charts.scoring import request_scoring
from coding_app.charts.validation import clean_reason
from coding_app.common.errors import InputError
from coding_app.jobs.kinds import Priority
from coding_app.review.changes import changing
from coding_app.review.edits import check_chart
from coding_app.review.models import AuditState

Kind = Event.Kind


def finish(*, actor: User, chart: Chart, revision: int | None = None) -> Chart:
    """Make the chart's codes final. Suggestions that nobody accepted stay off it."""
    with changing(actor, chart, revision) as chart:
        lifecycle.make(chart, lifecycle.FINISH, actor)
        if not chart.codes:
            raise InputError("A chart needs at least one code before it is finished.")
        if unresolved := check_chart(chart).unresolved:
            raise InputError(" ".join(["Settle the edits first.", *(edit.violation.message for edit in unresolved)]))
        chart.undo_steps.all().delete()
        chart.audits.filter(state=AuditState.RETURNED).update(state=AuditState.ANSWERED)
        record(actor, chart, Kind.FINISHED, text=", ".join(chart.codes))
    return chart


def hold(*, actor: User, chart: Chart, reason: str, revision: int | None = None) -> Chart:
    """Take the chart out of the queue until it is resumed or gets an addendum. It then comes back to its owner."""
    with changing(actor, chart, revision) as chart:
        reason = clean_reason(reason)
        lifecycle.make(chart, lifecycle.HOLD, actor, f"Held by {actor}: {reason}")
        record(actor, chart, Kind.HELD, text=reason)
    return chart


def resume(*, actor: User, chart: Chart, revision: int | None = None) -> Chart:
    """End the hold, and claim the chart unless it is someone else's."""
    with changing(actor, chart, revision) as chart:
        lifecycle.make(chart, lifecycle.RESUME, actor)
        record(actor, chart, Kind.RESUMED)
        if chart.assignee_id in (None, actor.pk):
            lifecycle.make(chart, lifecycle.CLAIM, actor)
    return chart


def reopen(*, actor: User, chart: Chart, reason: str, revision: int | None = None) -> Chart:
    with changing(actor, chart, revision) as chart:
        reason = clean_reason(reason)
        lifecycle.make(chart, lifecycle.REOPEN, actor, f"Reopened: {reason}")
        record(actor, chart, Kind.REOPENED, text=reason)
        request_scoring([chart.pk], Priority.INTERACTIVE)
    return chart


@transaction.atomic
def send_to_review(*, actor: User | None, reasons: Mapping[int, str]) -> int:
    """Put finished charts and coded history, by primary key, in the queue for anyone. Returns how many went."""
    require_role(actor, Role.AUDITOR)
    charts = list(_locked(reasons).filter(state__in=CODED))
    for chart in charts:
        reason = clean_reason(reasons[chart.pk])
        lifecycle.make(chart, lifecycle.SEND_TO_REVIEW, actor, reason)
        record(actor, chart, Kind.REOPENED, text=reason)
        chart.revision += 1
        chart.save()
    request_scoring([chart.pk for chart in charts], Priority.NORMAL)
    return len(charts)


@transaction.atomic
def assign(*, actor: User, chart_ids: Iterable[int], assignee: User | None) -> int:
    """Give unfinished charts to one user, or to nobody, with every decision that has been made on them."""
    require_role(actor, Role.AUDITOR)
    # Locked, so that no chart reaches a user while they are being deactivated.
    if assignee and not User.objects.select_for_update(no_key=True).get(pk=assignee.pk).is_active:
        raise InputError(f"{assignee} can no longer sign in.")
    charts = list(_locked(chart_ids).exclude(state__in=CODED))
    for chart in charts:
        lifecycle.assign(chart, actor, assignee)
        chart.save()
    return len(charts)


def hand_back_charts(*, actor: User | None, user: User) -> None:
    """Free a deactivated user's unfinished charts. Finished ones keep their coder's name unless they are reopened."""
    theirs = Chart.objects.filter(Q(assignee=user) | Q(holder=user)).select_for_update(no_key=True).order_by("pk")
    # Finished ones are locked too: one that is being reopened just now must see that its owner has gone.
    unfinished = [pk for pk, state in theirs.values_list("pk", "state") if state not in CODED]
    for chart in _locked(unfinished):
        if chart.holder_id == user.pk:
            lifecycle.release(chart, None)
        if chart.assignee_id == user.pk:
            lifecycle.assign(chart, actor, None, f"as {user} is deactivated")
        chart.save()


@transaction.atomic
def set_priority(*, actor: User, chart_ids: Iterable[int], priority: ChartPriority) -> int:
    require_role(actor, Role.AUDITOR)
    charts = list(_locked(chart_ids).exclude(state__in=CODED))
    Chart.objects.filter(pk__in=[chart.pk for chart in charts]).update(priority=priority)
    for chart in charts:
        record(actor, chart, Kind.PRIORITY, text=priority.label)
    return len(charts)


def _locked(chart_ids: Iterable[int]) -> QuerySet[Chart]:
    return Chart.objects.select_for_update(no_key=True).filter(pk__in=list(chart_ids)).order_by("pk")
