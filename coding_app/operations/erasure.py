"""Deleting a patient. The preview and the deletion work from one plan, so what is shown is what goes."""

import hashlib
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from coding_app.accounts.access_log import ERASED, Subject, record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart
from coding_app.charts.services import delete_charts
from coding_app.common.errors import InputError
from coding_app.exchange import mentions
from coding_app.exchange.models import Import, Original
from coding_app.exchange.services import forget_originals, with_their_siblings
from coding_app.registry.models import ModelVersion, TrainedOn
from coding_app.training.models import Retraining
from coding_app.training.services import cancel_for_erasure, retrainings_reading

EXACTLY = "It must match exactly, in letter case and leading zeros too."


@dataclass(frozen=True)
class Plan:
    patient_id: str  # Empty for a chart that names no patient.
    charts: list[Chart]
    uploads: list[Chart]  # Those of the charts whose file came by itself, and not in an import.
    originals: list[Original]
    imports: list[Import]  # Their reports quote the files, and so go too.
    retrainings: list[Retraining]
    trained_on_them: list[ModelVersion]
    trained_elsewhere: list[ModelVersion]  # Made outside this server, so what they learned from is unknown.
    being_read: list[Import]  # Whom their files hold is not yet known.

    @property
    def files(self) -> list[str]:
        return [
            *(f"{chart.original_name or 'original'}, uploaded as chart {chart}" for chart in self.uploads),
            *(f"{original.name}, of {original.batch}" for original in self.originals),
            *(f"The report of {batch}" for batch in self.imports if batch.report),
        ]

    @property
    def digest(self) -> str:
        going = (self.charts, self.uploads, self.originals, self.imports, self.retrainings, self.trained_on_them)
        return hashlib.sha256(str([[item.pk for item in items] for items in going]).encode()).hexdigest()

    @property
    def subjects(self) -> list[Subject]:
        return [chart.subject for chart in self.charts] or [("", self.patient_id)]


def _patient_of(chart_id: str) -> str:
    if chart := Chart.objects.filter(external_id=chart_id).first():
        return chart.patient_id
    patients = mentions.patients_of(chart_id)  # It may be in a file that was never imported.
    if len(patients) > 1:
        raise InputError(
            "No chart with that id is stored, and kept files give it to several patients. Name the patient."
        )
    if not patients:
        is_patient = Chart.objects.filter(patient_id=chart_id).exists()
        hint = "A patient has, so give it as a patient's id." if is_patient else EXACTLY
        raise InputError(f"No chart has that id. {hint}")
    return patients.pop()


def _training_rows(patient_id: str, charts: list[Chart]) -> QuerySet[TrainedOn]:
    by_chart = Q(chart_id__in=[chart.pk for chart in charts])
    return TrainedOn.objects.filter(by_chart | Q(patient_id=patient_id) if patient_id else by_chart)


def _plan(patient_id: str, chart_id: str) -> Plan:
    """A chart stands for its patient, or for itself if it names none."""
    if bool(patient_id) == bool(chart_id):
        raise InputError("Give either a patient's id or a chart's id.")
    patient_id = patient_id or _patient_of(chart_id)
    charts = list(
        Chart.objects.filter(Q(patient_id=patient_id) if patient_id else Q(external_id=chart_id)).order_by("pk")
    )
    chart_ids = {chart.external_id for chart in charts} if patient_id else {chart_id}
    naming_them = mentions.originals_holding(patient_id=patient_id, chart_ids=chart_ids)
    holding_them = naming_them | Original.objects.filter(file__in=[chart.original for chart in charts])
    originals = list(with_their_siblings(holding_them).select_related("batch"))
    in_imports = {"", *(original.file.name for original in originals)}
    models = ModelVersion.objects.kept().order_by("pk")
    plan = Plan(
        patient_id=patient_id,
        charts=charts,
        uploads=[chart for chart in charts if chart.original not in in_imports],
        originals=originals,
        imports=list(dict.fromkeys(original.batch for original in originals)),
        retrainings=retrainings_reading({chart.pk for chart in charts}),
        trained_on_them=list(models.filter(pk__in=_training_rows(patient_id, charts).values("version"))),
        trained_elsewhere=list(models.filter(fingerprint="", is_starter=False, is_demo=False)),
        being_read=list(Import.objects.filter(state__in=[Import.State.CHECKING, Import.State.IMPORTING])),
    )
    if not (plan.charts or plan.originals or plan.trained_on_them):
        is_chart = Chart.objects.filter(external_id=patient_id).exists()
        hint = "A chart has, so give it as a chart's id." if is_chart else EXACTLY
        raise InputError(f"No patient has that id. {hint}")
    return plan


def preview(*, actor: User | None, patient_id: str = "", chart_id: str = "") -> Plan:
    require_role(actor, Role.ADMIN)
    subjects: list[Subject] = []
    try:
        plan = _plan(patient_id, chart_id)
        subjects = plan.subjects
    finally:
        record_access(user=actor, action=Action.SEARCH, target="charts", detail="to delete a patient", about=subjects)
    return plan


def erase(*, actor: User | None, patient_id: str = "", chart_id: str = "", previewed: str = "") -> Plan:
    """Remove the patient's charts, and every stored file that holds one, even if it holds other patients' too.

    `previewed` is the digest of the plan that was shown. If the plan has changed since, nothing is removed.
    """
    require_role(actor, Role.ADMIN)
    _plan(patient_id, chart_id)  # Any old file that must be read again is read now, while nobody has to wait.
    with transaction.atomic():
        plan = _plan(patient_id, chart_id)
        if previewed and previewed != plan.digest:
            raise Conflict(
                "Something has changed since the preview, so nothing was deleted. This is what would go now."
            )
        _log(actor, plan)
        forget_originals(originals=plan.originals, imports=plan.imports)
        for retraining in plan.retrainings:
            cancel_for_erasure(retraining)
        delete_charts(actor=actor, charts=Chart.objects.filter(pk__in=[chart.pk for chart in plan.charts]))
        # Removed models are marked too, since a copy of one could be uploaded again.
        training_rows = _training_rows(plan.patient_id, plan.charts)
        ModelVersion.objects.filter(pk__in=training_rows.values("version")).update(holds_erased_data=True)
        training_rows.delete()
        transaction.on_commit(_flush_write_ahead_log)
    return plan


def _log(actor: User | None, plan: Plan) -> None:
    """Files are logged by number, as their names may be the patient's."""

    def log(action: Action, target: str, detail: str, about: list[Subject]) -> None:
        record_access(user=actor, action=action, target=target, detail=f"{ERASED}; {detail}", about=about)

    models = ", ".join(str(version.pk) for version in plan.trained_on_them) or "none"
    for chart in plan.charts:
        log(Action.DELETE, chart.log_target, f"models: {models}", [chart.subject])
    for chart in plan.uploads:
        log(Action.DELETE, chart.log_target, "original file", [chart.subject])
    for original in plan.originals:
        log(Action.DELETE, str(original.batch), str(original), plan.subjects)
    for batch in plan.imports:
        if batch.report:
            log(Action.DELETE, str(batch), "report", plan.subjects)
    for retraining in plan.retrainings:
        log(Action.MODEL_CHANGE, f"retraining {retraining.pk}", "cancelled", plan.subjects)
    for version in plan.trained_on_them:
        log(Action.MODEL_CHANGE, f"model {version.pk}", "it learned from them", plan.subjects)


def _flush_write_ahead_log() -> None:
    """SQLite overwrites deleted rows, but older copies of them stay in its log until that is emptied."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
