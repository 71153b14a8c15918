"""Who saw or changed what, and when."""

import hashlib
from collections.abc import Iterable
from contextvars import ContextVar
from itertools import islice

from django.db import transaction
from django.db.models import Q, QuerySet

from coding_app.accounts.models import AccessRecord, Action, Disclosure, User

Subject = tuple[str, str]  # A chart's id and its patient's. Either may be empty.

BACKUP = {"action": Action.EXPORT, "target": "installation", "detail": "backup"}
ERASED = "patient deleted"  # How the detail of each line of an erasure begins.
ROWS_AT_ONCE = 2_000

client_address: ContextVar[str] = ContextVar("client_address", default="")


def patient_digest(patient_id: str) -> str:
    """The log outlives an erasure, so it can be asked about a patient but does not list their id."""
    return hashlib.sha256(patient_id.encode(errors="replace")).hexdigest()[:32] if patient_id else ""


@transaction.atomic(savepoint=False)
def record_access(
    *, user: User | None, action: Action, target: str = "", detail: str = "", about: Iterable[Subject] = ()
) -> None:
    """Append a line. `target` is like "chart A17" or "model 3", and `about` has every chart that was touched or shown.

    Lines are kept for good, so pass no note text, search terms, reasons or file names.
    """
    record = AccessRecord.objects.create(
        username=user.username if user else "",
        action=action,
        target=target[:300].replace("\0", ""),
        detail=detail[:500],
        address=client_address.get()[:45],
    )
    rows = (Disclosure(record=record, chart=chart[:200], patient=patient_digest(patient)) for chart, patient in about)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        Disclosure.objects.bulk_create(batch)


def about_chart(chart_id: str) -> Q:
    return _with_backups(Disclosure.objects.filter(chart=chart_id))


def about_patient(patient_id: str) -> Q:
    named = Q(patient=patient_digest(patient_id))
    their_charts = Disclosure.objects.filter(named).exclude(chart="").values("chart")
    # A table of codes names a patient's chart without naming the patient.
    return _with_backups(Disclosure.objects.filter(named | Q(patient="", chart__in=their_charts)))


def _with_backups(disclosures: QuerySet[Disclosure]) -> Q:
    """A backup holds every chart, so it has no disclosures of its own. It counts from a chart's arrival to its end."""
    about = Q(pk__in=disclosures.values("record"))
    lines = AccessRecord.objects.filter(about).order_by("pk")
    first = lines.first()
    if first is None:
        return about
    backups = Q(**BACKUP, pk__gt=first.pk)
    last_change = lines.filter(action__in=[Action.IMPORT, Action.CHANGE, Action.DELETE]).last()
    if last_change and last_change.detail.startswith(ERASED):
        backups &= Q(pk__lt=last_change.pk)
    return about | backups
