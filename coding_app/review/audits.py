"""A second pair of eyes on finished charts."""

from collections.abc import Mapping

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts import lifecycle
from coding_app.charts.errors import Conflict
from coding_app.charts.history import record
from coding_app.charts.models import Chart, Event, State
from coding_app.charts.scoring import request_scoring
from coding_app.charts.services import lock
from coding_app.charts.validation import clean_reason
from coding_app.common.errors import InputError
from coding_app.jobs.kinds import Priority
from coding_app.review.changes import begin, changing
from coding_app.review.models import Audit, AuditMessage, AuditState, Decision, Sampling

LARGEST_SAMPLE = 200
NOT_THEIRS_TO_JUDGE = "A chart is judged by an auditor who has not worked on it."
CORRECTIONS = [Event.Kind.ACCEPTED, Event.Kind.REJECTED, Event.Kind.SWAPPED, Event.Kind.MOVED, Event.Kind.POA]


def visible_to(user: User) -> QuerySet[Audit]:
    """A coder sees the audits of their own charts, once the auditor has spoken."""
    if user.can_audit:
        return Audit.objects.all()
    return Audit.objects.filter(Q(coder=user) | Q(chart__assignee=user)).exclude(state=AuditState.DRAWN)


def _worked_on_by(user: User) -> Q:
    finished = Event.objects.filter(chart=OuterRef("pk"), user=user, kind=Event.Kind.FINISHED)
    decided = Decision.objects.filter(chart=OuterRef("pk"), user=user)
    return Q(assignee=user) | Q(finished_by=user) | Q(Exists(finished)) | Q(Exists(decided))


@transaction.atomic
def draw_sample(
    *, actor: User, size: int, sampling: str, coder: User | None = None, is_demo: bool = False
) -> list[Audit]:
    """Draw among finished charts that the auditor had no hand in, and that were not audited since finishing."""
    require_role(actor, Role.AUDITOR)
    if not 1 <= size <= LARGEST_SAMPLE:
        raise InputError(f"A sample has from 1 to {LARGEST_SAMPLE} charts.")
    audited = Audit.objects.filter(Q(closed_at=None) | Q(closed_at__gte=OuterRef("finished_at")), chart=OuterRef("pk"))
    charts = Chart.objects.filter(~Exists(audited), state=State.FINISHED, is_demo=is_demo).exclude(_worked_on_by(actor))
    if coder:
        charts = charts.filter(assignee=coder)
    drawn = charts.select_for_update(no_key=True, skip_locked=True).order_by(
        "-risk" if Sampling(sampling) is Sampling.RISK else "?"
    )
    audits = []
    for chart in drawn[:size]:
        record(actor, chart, Event.Kind.AUDIT, text=f"Drawn: {Sampling(sampling).label.lower()}")
        audits.append(
            Audit(
                chart=chart,
                auditor=actor,
                coder=chart.assignee or chart.finished_by,
                sampling=sampling,
                audited_codes=chart.codes,
            )
        )
    return Audit.objects.bulk_create(audits)


def may_judge(actor: User, audit: Audit) -> bool:
    """Its own auditor may, even after correcting the chart. Another can take over, but not on their own work."""
    own = Chart.objects.filter(_worked_on_by(actor), pk=audit.chart_id)
    return actor.can_audit and audit.coder_id != actor.pk and (audit.auditor_id == actor.pk or not own.exists())


def is_corrected(audit: Audit) -> bool:
    """Whether the auditor has changed the chart's coding since drawing it."""
    changes = Event.objects.filter(chart=audit.chart_id, user=audit.auditor_id, at__gte=audit.drawn_at)
    return changes.filter(kind__in=CORRECTIONS).exists()


def why_not_judging(actor: User, audit: Audit, chart: Chart) -> str:
    if audit.closed_at:
        return "This audit is closed."
    if not may_judge(actor, audit):
        return NOT_THEIRS_TO_JUDGE
    return "" if chart.state == State.FINISHED else "The chart is open. It can be judged once it is finished again."


def may_answer(actor: User, audit: Audit) -> bool:
    return actor.pk in (audit.coder_id, audit.chart.assignee_id) and actor.pk != audit.auditor_id


def _start_judging(actor: User, audit: Audit, chart: Chart) -> Audit:
    audit = Audit.objects.get(pk=audit.pk)
    if not may_judge(actor, audit):
        raise PermissionDenied(NOT_THEIRS_TO_JUDGE)
    if reason := why_not_judging(actor, audit, chart):
        raise Conflict(reason)
    if audit.state == AuditState.DRAWN and not is_corrected(audit):
        audit.audited_codes = chart.codes
    audit.auditor = actor
    return audit


def approve(*, actor: User, audit: Audit, comment: str = "", revision: int | None = None) -> Audit:
    """Agree with the chart as it stands. After a return or the auditor's own correction, this settles the audit."""
    with changing(actor, audit.chart, revision) as chart:
        audit = _start_judging(actor, audit, chart)
        is_agreed = audit.state == AuditState.DRAWN and not is_corrected(audit)
        audit.state = AuditState.APPROVED if is_agreed else AuditState.SETTLED
        audit.closed_at = timezone.now()
        audit.save()
        if comment.strip():
            AuditMessage.objects.create(audit=audit, author=actor, text=clean_reason(comment, "The comment"))
        record(actor, chart, Event.Kind.AUDIT, text=f"{audit.get_state_display()}. {comment}".strip())
    return audit


def return_to_coder(*, actor: User, audit: Audit, reasons: Mapping[str, str], revision: int | None = None) -> Audit:
    """`reasons` maps a code, or "" for the chart as a whole, to what is wrong."""
    with changing(actor, audit.chart, revision) as chart:
        audit = _start_judging(actor, audit, chart)
        given = {code: clean_reason(text) for code, text in reasons.items() if text.strip()}
        if not given:
            raise InputError("Give at least one reason for returning the chart.")
        if not set(given) <= {"", *chart.codes, *chart.submitted_codes, *audit.audited_codes}:
            raise InputError("A reason names a code that was never on this chart.")
        AuditMessage.objects.bulk_create(
            AuditMessage(audit=audit, author=actor, code=code, text=text) for code, text in given.items()
        )
        audit.state = AuditState.RETURNED
        audit.save()
        summary = "\n".join(f"{code}: {text}" if code else text for code, text in given.items())
        lifecycle.make(chart, lifecycle.RETURN, actor, f"Returned by {actor}. {summary}")
        record(actor, chart, Event.Kind.AUDIT, text=f"Returned. {summary}")
        request_scoring([chart.pk], Priority.NORMAL)
    return audit


@transaction.atomic
def answer(*, actor: User, audit: Audit, text: str) -> None:
    """The coder's reply. The audit goes back to the auditor when the chart is finished again, changed or not."""
    begin(actor)
    chart = lock(audit.chart)
    audit = Audit.objects.get(pk=audit.pk)
    if not may_answer(actor, audit):
        raise PermissionDenied("Only the chart's coder can answer its audit.")
    if audit.state not in (AuditState.RETURNED, AuditState.ANSWERED):
        raise Conflict("This audit is not waiting for an answer.")
    text = clean_reason(text, "The answer")
    AuditMessage.objects.create(audit=audit, author=actor, text=text)
    record(actor, chart, Event.Kind.AUDIT, text=f"Answered. {text}")
