"""Moving a chart between the queue's states, and between people."""

from collections.abc import Iterable, Mapping

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.errors import Conflict
from coding_app.charts.models import CODED, Chart, ChartPriority, Event, State
from coding_app.charts.scoring import request_scoring
from coding_app.charts.validation import clean_reason
from coding_app.errors import InputError
from coding_app.jobs.kinds import Priority
from coding_app.review.changes import changing, record
from coding_app.review.claims import obstacle, take
from coding_app.review.edits import check_chart
from coding_app.review.models import AuditState

Kind = Event.Kind


def finish(*, actor: User, chart: Chart, revision: int | None = None) -> Chart:
    """Make the chart's codes final. Suggestions that nobody accepted stay off it."""
    with changing(actor, chart, revision) as chart:
        take(actor, chart)
        if not chart.codes:
            raise InputError("A chart needs at least one code before it is finished.")
        if unresolved := check_chart(chart).unresolved:
            raise InputError(" ".join(["Settle the edits first.", *(edit.violation.message for edit in unresolved)]))
        chart.drop_claim()
        chart.state, chart.attention = State.FINISHED, ""
        chart.finished_at, chart.finished_by = timezone.now(), actor
        chart.undo_steps.all().delete()
        chart.audits.filter(state=AuditState.RETURNED).update(state=AuditState.ANSWERED)
        record(actor, chart, Kind.FINISHED, text=", ".join(chart.codes))
    return chart


def hold(*, actor: User, chart: Chart, reason: str, revision: int | None = None) -> Chart:
    """Take the chart out of the queue until it is resumed or gets an addendum. It then comes back to this user."""
    with changing(actor, chart, revision) as chart:
        take(actor, chart)
        chart.drop_claim()
        chart.state, chart.attention, chart.assignee = State.HELD, clean_reason(reason), actor
        record(actor, chart, Kind.HELD, text=chart.attention)
    return chart


def resume(*, actor: User, chart: Chart, revision: int | None = None) -> Chart:
    """End the hold, and claim the chart unless it is assigned to someone else."""
    with changing(actor, chart, revision) as chart:
        if chart.state != State.HELD:
            raise Conflict("This chart is not on hold.")
        chart.state, chart.attention = State.OPEN, ""
        record(actor, chart, Kind.RESUMED)
        if not obstacle(actor, chart):
            take(actor, chart)
    return chart


def may_reopen(actor: User, chart: Chart) -> bool:
    return actor.can_audit or chart.finished_by_id == actor.pk


def reopen(*, actor: User, chart: Chart, reason: str, revision: int | None = None) -> Chart:
    with changing(actor, chart, revision) as chart:
        if chart.state not in CODED:
            raise Conflict("This chart is not finished.")
        if not may_reopen(actor, chart):
            raise PermissionDenied("Only its coder, an auditor or an admin can reopen a chart.")
        _send_back(actor, chart, f"Reopened: {clean_reason(reason)}")
        request_scoring([chart.pk], Priority.INTERACTIVE)
    return chart


@transaction.atomic
def send_to_review(*, actor: User | None, reasons: Mapping[int, str]) -> int:
    """Put finished charts and coded history, by primary key, in the queue for anyone. Returns how many went."""
    require_role(actor, Role.AUDITOR)
    charts = list(_locked(reasons).filter(state__in=CODED))
    for chart in charts:
        _send_back(actor, chart, clean_reason(reasons[chart.pk]))
        chart.assignee, chart.priority = None, ChartPriority.NORMAL
        chart.revision += 1
        chart.save()
    request_scoring([chart.pk for chart in charts], Priority.NORMAL)
    return len(charts)


def _send_back(actor: User | None, chart: Chart, reason: str) -> None:
    chart.return_to_queue(reason)
    record(actor, chart, Kind.REOPENED, text=reason.removeprefix("Reopened: "))


@transaction.atomic
def assign(*, actor: User, chart_ids: Iterable[int], assignee: User | None) -> int:
    """Reserve unfinished charts for one user, or for nobody. A claim in progress is left to run."""
    require_role(actor, Role.AUDITOR)
    if assignee and not assignee.is_active:
        raise InputError(f"{assignee} can no longer sign in.")
    return _update(actor, chart_ids, Kind.ASSIGNED, f"To {assignee or 'nobody'}", assignee=assignee)


@transaction.atomic
def set_priority(*, actor: User, chart_ids: Iterable[int], priority: ChartPriority) -> int:
    require_role(actor, Role.AUDITOR)
    return _update(actor, chart_ids, Kind.PRIORITY, priority.label, priority=priority)


def _update(actor: User, chart_ids: Iterable[int], kind: Event.Kind, text: str, **values: object) -> int:
    charts = list(_locked(chart_ids).exclude(state__in=CODED))
    Chart.objects.filter(pk__in=[chart.pk for chart in charts]).update(**values)
    for chart in charts:
        record(actor, chart, kind, text=text)
    return len(charts)


def _locked(chart_ids: Iterable[int]) -> QuerySet[Chart]:
    return Chart.objects.select_for_update(no_key=True).filter(pk__in=list(chart_ids)).order_by("pk")
