"""What people do with models. Rollback, thresholds and downloads are the registry's."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO, cast

from django.conf import settings
from django.core.files import File
from django.db import IntegrityError, transaction
from django.db.models import Q

from coding_app.accounts.access_log import Subject, record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.models import Chart
from coding_app.common.errors import InputError
from coding_app.engine.models import load_model
from coding_app.engine.settings import TrainingSettings
from coding_app.jobs.models import Job, Priority
from coding_app.jobs.services import cancel, enqueue
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import activate, active_version, register_model, remove_version
from coding_app.review.workflow import send_to_review
from coding_app.training import pipeline
from coding_app.training.corpus import coded_charts, load_corpus, only_demo_is_coded
from coding_app.training.corpus_audit import AUDIT_JOB, CHARTS_A_JOB, open_findings
from coding_app.training.models import CorpusAudit, Report, Retraining, Schedule
from coding_app.training.reports import activation_warning, queue_report

_FINDINGS_NAMED = 10


class NeedsConfirmation(InputError):
    """The message says why the model may be a step back."""


def _record(actor: User | None, target: str, detail: str) -> None:
    record_access(user=actor, action=Action.MODEL_CHANGE, target=target, detail=detail)


def start_retraining(*, actor: User | None, training_settings: TrainingSettings | None = None) -> Retraining:
    """Make a candidate from the coded charts, with a report on it. Nothing is activated."""
    require_role(actor, Role.ADMIN)
    corpus = load_corpus(is_demo=only_demo_is_coded())
    corpus.require_enough()
    try:
        with transaction.atomic():
            retraining = Retraining.objects.create(
                code_system=settings.CODE_SYSTEM,
                training_settings=asdict(training_settings or TrainingSettings()),
                is_demo=corpus.is_demo,
                author=actor,
            )
            pipeline.begin_stage(retraining, Retraining.State.PREPARING)
            _record(actor, f"retraining {retraining.pk}", "started" if actor else "started by the schedule")
    except IntegrityError:
        raise InputError("A retraining is already under way. Wait for it, or cancel it.") from None
    return retraining


@transaction.atomic
def cancel_retraining(*, actor: User | None, retraining: Retraining) -> None:
    require_role(actor, Role.ADMIN)
    if not pipeline.end(retraining.pk, Retraining.State.CANCELLED):
        raise InputError("This retraining has already ended.")
    _record(actor, f"retraining {retraining.pk}", "cancelled")


@transaction.atomic
def set_schedule(*, actor: User | None, after_charts: int | None) -> None:
    """None turns scheduled retraining off."""
    require_role(actor, Role.ADMIN)
    if after_charts is None:
        Schedule.objects.filter(code_system=settings.CODE_SYSTEM).delete()
    elif after_charts < 1:
        raise InputError("The number of charts must be at least 1.")
    else:
        Schedule.objects.update_or_create(code_system=settings.CODE_SYSTEM, defaults={"after_charts": after_charts})
    _record(actor, "retraining schedule", f"after {after_charts} charts" if after_charts else "off")


def request_report(*, actor: User | None, version: ModelVersion) -> Report:
    """Compare any version with the active model, on today's held-out charts."""
    require_role(actor, Role.ADMIN)
    version.require_kept()
    if version.code_system != settings.CODE_SYSTEM:
        raise InputError(f"{version} is for another code system, {version.code_system}.")
    return queue_report(version)


@transaction.atomic
def activate_version(*, actor: User | None, version: ModelVersion, confirmed: bool = False) -> None:
    require_role(actor, Role.ADMIN)
    if not confirmed and (warning := activation_warning(version)):
        raise NeedsConfirmation(warning)
    activate(actor=actor, version=version)


def upload_model(*, actor: User | None, file: File) -> ModelVersion:
    """Register a model file without activating it. A refusal names the file."""
    require_role(actor, Role.ADMIN)
    load_model(cast(BinaryIO, file))  # Checked here, where the file still has the name that the user knows.
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as stream:
            stream.writelines(file.chunks())
        return register_model(actor=actor, path=path, name=file.name or "")


@transaction.atomic
def start_corpus_audit(*, actor: User | None) -> CorpusAudit:
    """Replaces any earlier audit. Its jobs give way to a retraining's."""
    require_role(actor, Role.AUDITOR)
    version, is_demo = active_version(), only_demo_is_coded()
    chart_ids = list(coded_charts(is_demo=is_demo).order_by("pk").values_list("pk", flat=True))
    if version is None:
        raise InputError("No model is active yet.")
    if not chart_ids:
        raise InputError("There are no coded charts to audit. Finish some, or import coded history.")
    for job in Job.objects.filter(kind=AUDIT_JOB).exclude(state__in=[Job.State.DONE, Job.State.CANCELLED]):
        cancel(job=job)
    CorpusAudit.objects.all().delete()
    audit = CorpusAudit.objects.create(version=version, is_demo=is_demo, charts=len(chart_ids), author=actor)
    batches = (chart_ids[start : start + CHARTS_A_JOB] for start in range(0, len(chart_ids), CHARTS_A_JOB))
    audit.jobs.set([enqueue(AUDIT_JOB, priority=Priority.BULK, audit_id=audit.pk, chart_ids=ids) for ids in batches])
    record_access(user=actor, action=Action.SEARCH, target=str(audit), detail=f"started on {len(chart_ids)} charts")
    return audit


def send_findings_to_review(*, actor: User | None, audit: CorpusAudit, chart_ids: Iterable[int]) -> int:
    """Put these charts in the queue, each with its findings as the reason. Returns how many were sent."""
    require_role(actor, Role.AUDITOR)
    findings = defaultdict(list)
    for finding in open_findings(audit).filter(chart__in=chart_ids).order_by("is_missing", "rank"):
        findings[finding.chart_id].append(str(finding))
    reasons = {
        chart_id: f"Corpus audit: {'; '.join(doubts[:_FINDINGS_NAMED])}." for chart_id, doubts in findings.items()
    }
    return send_to_review(actor=actor, reasons=reasons)


def retrainings_reading(chart_ids: set[int]) -> list[Retraining]:
    """Those under way whose workspace may hold these charts' notes. Nothing else here holds note text."""
    running = Retraining.objects.filter(ended_at=None) if chart_ids else []
    return [retraining for retraining in running if pipeline.may_hold(retraining, chart_ids)]


def cancel_for_erasure(retraining: Retraining) -> None:
    reason = "A chart that it was learning from has been deleted. Start it again."
    pipeline.end(retraining.pk, Retraining.State.CANCELLED, reason)


def learned_from(version: ModelVersion) -> Iterable[Subject]:
    return Chart.objects.filter(pk__in=version.trained_on.values("chart_id")).subjects()


@transaction.atomic
def remove_model(*, actor: User | None, version: ModelVersion) -> None:
    remove_version(actor=actor, version=version)
    # Work that needs its file could only fail.
    waiting = Q(model_reports__version=version) | Q(model_reports__against=version) | Q(corpus_audits__version=version)
    for job in Job.objects.filter(waiting).distinct():
        cancel(job=job)
