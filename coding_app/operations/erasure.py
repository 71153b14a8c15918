"""Deleting a patient."""

from dataclasses import dataclass
from functools import partial

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Q, QuerySet

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.models import Chart
from coding_app.charts.services import delete_charts
from coding_app.errors import InputError
from coding_app.exchange.models import Mention
from coding_app.exchange.services import forget_originals
from coding_app.registry.models import ModelVersion, TrainedOn
from coding_app.training.services import forget_charts


@dataclass(frozen=True)
class Findings:
    charts: list[Chart]
    trained_on_them: list[ModelVersion]
    trained_elsewhere: list[ModelVersion]  # Made outside this server, so what they learned from is unknown.


def _find(patient_id: str, chart_id: str) -> tuple[QuerySet[Chart], QuerySet[TrainedOn], Findings]:
    """A chart stands for its patient, or for itself if it names none."""
    if bool(patient_id) == bool(chart_id):
        raise InputError("Give either a patient's id or a chart's id.")
    if chart_id:
        patient_id = Chart.objects.filter(external_id=chart_id).values_list("patient_id", flat=True).first() or ""
    charts = Chart.objects.filter(Q(patient_id=patient_id) if patient_id else Q(external_id=chart_id)).order_by("pk")
    lessons = TrainedOn.objects.filter(
        Q(patient_id=patient_id) if patient_id else Q(chart_id__in=[c.pk for c in charts])
    )
    findings = Findings(
        charts=list(charts),
        trained_on_them=list(ModelVersion.objects.filter(pk__in=lessons.values("version")).order_by("pk")),
        trained_elsewhere=list(ModelVersion.objects.filter(fingerprint="", is_starter=False, is_demo=False)),
    )
    in_a_file = Mention.objects.filter(name=patient_id or chart_id).exists()  # Perhaps one that was never imported.
    if not (findings.charts or findings.trained_on_them or in_a_file):
        raise InputError("No chart has that id. It must match exactly, in letter case and leading zeros too.")
    return charts, lessons, findings


def preview(*, actor: User | None, patient_id: str = "", chart_id: str = "") -> Findings:
    require_role(actor, Role.ADMIN)
    record_access(user=actor, action=Action.SEARCH, target="charts", detail="to delete a patient")
    return _find(patient_id, chart_id)[2]


@transaction.atomic
def erase(*, actor: User | None, patient_id: str = "", chart_id: str = "") -> Findings:
    """Remove the patient's charts, and every stored file that holds one, even if it holds other patients' too."""
    require_role(actor, Role.ADMIN)
    charts, lessons, findings = _find(patient_id, chart_id)
    forget_originals(charts=findings.charts, patient_id=patient_id or ("" if findings.charts else chart_id))
    forget_charts(chart_ids=[chart.pk for chart in findings.charts])
    delete_charts(actor=actor, charts=charts)
    for original in {chart.original for chart in findings.charts} - {""}:
        Chart.objects.filter(original=original).update(original="")
        transaction.on_commit(partial(default_storage.delete, original))
    ModelVersion.objects.filter(pk__in=[version.pk for version in findings.trained_on_them]).update(
        holds_erased_data=True
    )
    lessons.delete()
    models = ", ".join(str(version.pk) for version in findings.trained_on_them) or "none"
    for chart in findings.charts:
        record_access(
            user=actor, action=Action.DELETE, target=chart.log_target, detail=f"patient deleted; models: {models}"
        )
    transaction.on_commit(_flush_write_ahead_log)
    return findings


def _flush_write_ahead_log() -> None:
    """SQLite overwrites deleted rows, but older copies of them stay in its log until that is emptied."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
