"""A retraining as jobs: prepare, then every fold and the final chain side by side, then assemble.

No job waits for another. The step that finishes a stage enqueues the next, under a lock on the retraining's row,
so a job that runs twice moves nothing on twice.
"""

import json
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from math import isfinite
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from coding_app.common.errors import InputError
from coding_app.engine.settings import TrainingSettings
from coding_app.jobs.models import Job
from coding_app.jobs.running import Cancelled, RunningJob
from coding_app.jobs.services import cancel, enqueue
from coding_app.registry.services import register_model
from coding_app.terminology import load_code_system
from coding_app.training.corpus import fingerprint, load_cases, load_corpus
from coding_app.training.models import Retraining, Step, workspaces
from coding_app.training.reports import queue_report

STEP_JOB = "training.step"
State = Retraining.State
_TRACE_POINTS = 200
_TRACE_SECONDS = 1.0


def begin_stage(retraining: Retraining, stage: State, units: list[str] | None = None) -> None:
    """The caller holds the retraining's lock."""
    retraining.state = stage
    retraining.save()
    for unit in units or [""]:
        job = enqueue(STEP_JOB, retraining_id=retraining.pk, stage=stage.value, unit=unit)
        retraining.steps.create(stage=stage, unit=unit, job=job)


def _locked(retraining_id: int) -> Retraining:
    return Retraining.objects.select_for_update().get(pk=retraining_id)


@transaction.atomic
def end(retraining_id: int, state: State, error: str = "") -> bool:
    """Stop the remaining jobs and remove the workspace. False if the retraining had already ended."""
    retraining = _locked(retraining_id)
    if retraining.ended_at:
        return False
    retraining.state, retraining.error, retraining.ended_at = state, error, timezone.now()
    retraining.save()
    for step in retraining.steps.filter(is_done=False).exclude(job__state=Job.State.FAILED).select_related("job"):
        cancel(job=step.job)
    transaction.on_commit(partial(shutil.rmtree, retraining.folder, ignore_errors=True))
    return True


def on_step_failure(job: Job) -> None:
    end(job.arguments["retraining_id"], State.FAILED, job.error)


def may_hold(retraining: Retraining, chart_ids: set[int]) -> bool:
    """Whether the workspace has, or may be about to have, any of these charts."""
    try:
        sources = json.loads((retraining.folder / retraining.snapshot / "sources.json").read_text())
    except OSError:
        return True
    return any(chart_id in chart_ids for chart_id, _ in sources["trained_on"])


def remove_stale_workspaces() -> None:
    """For a worker that died between the end of a retraining and the removal of its workspace."""
    folders = list(workspaces().glob("*"))  # Listed first, so that a retraining that starts just now is safe.
    in_use = {retraining.folder for retraining in Retraining.objects.filter(ended_at=None)}
    for folder in set(folders) - in_use:
        shutil.rmtree(folder, ignore_errors=True)


def run_step(job: RunningJob, *, retraining_id: int, stage: str, unit: str) -> None:
    step = Step.objects.select_related("retraining").get(retraining=retraining_id, stage=stage, unit=unit)
    if step.is_done:
        return
    if step.retraining.state == State.FAILED:
        raise InputError("This retraining has failed and its workspace is gone. Start a new one from the Models page.")
    if step.retraining.ended_at:
        raise Cancelled
    has_ended = Retraining.objects.filter(pk=retraining_id, ended_at__isnull=False)
    try:
        _STAGES[stage](job, step)
    except Exception:
        if has_ended.exists():  # The workspace was taken from under the job.
            raise Cancelled from None
        raise
    finally:
        if has_ended.exists():
            shutil.rmtree(step.retraining.folder, ignore_errors=True)


def _finish(step: Step) -> Retraining | None:
    """Mark the step done. Returns the locked retraining if this is what completes its stage."""
    retraining = _locked(step.retraining_id)
    if retraining.state != step.stage:
        return None
    retraining.steps.filter(pk=step.pk).update(is_done=True)
    return None if retraining.steps.filter(is_done=False).exists() else retraining


def _snapshot(retraining: Retraining) -> Path:
    folder = retraining.folder / retraining.snapshot
    if not folder.is_dir():
        raise InputError(
            "The retraining's workspace cannot be found. Every training worker needs the same data folder, and a "
            "backup does not hold unfinished retrainings."
        )
    return folder


def _prepare(job: RunningJob, step: Step) -> None:
    from coding_app.engine.training import prepare

    corpus = load_corpus(is_demo=step.retraining.is_demo)
    corpus.require_enough()
    cases = load_cases(corpus.training, lambda fraction: job.progress(fraction / 2))
    step.retraining.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Each attempt has a folder of its own, because a worker that was taken for dead may still be writing.
    folder = Path(tempfile.mkdtemp(dir=step.retraining.folder))
    sources = {
        "fingerprint": fingerprint(cases.values()),
        "trained_on": [(chart_id, case.stay.patient_id) for chart_id, case in cases.items()],
    }
    (folder / "sources.json").write_text(json.dumps(sources))
    (folder / "engine").mkdir()
    system = load_code_system(step.retraining.code_system)
    settings = TrainingSettings(**step.retraining.training_settings)
    units = prepare(list(cases.values()), system, settings, folder / "engine")
    with transaction.atomic():
        if retraining := _finish(step):
            retraining.snapshot = folder.name
            begin_stage(retraining, State.TRAINING, units)


def _train(job: RunningJob, step: Step) -> None:
    from coding_app.engine.training import run_unit

    next_save = 0.0

    def save_trace() -> None:
        Step.objects.filter(pk=step.pk).update(trace=step.trace)

    def progress(fraction: float, log_likelihood: float | None) -> None:
        nonlocal next_save
        job.progress(fraction)
        if log_likelihood is None or not isfinite(log_likelihood):
            return
        # After a resume, the sweeps since the last checkpoint come again and replace their earlier points.
        earlier = [point for point in step.trace if int(point[0] * _TRACE_POINTS) < int(fraction * _TRACE_POINTS)]
        step.trace = [*earlier, [fraction, float(log_likelihood)]]
        if time.monotonic() >= next_save:
            next_save = time.monotonic() + _TRACE_SECONDS
            save_trace()

    run_unit(_snapshot(step.retraining) / "engine", step.unit, progress=progress)
    with transaction.atomic():
        save_trace()
        if retraining := _finish(step):
            begin_stage(retraining, State.ASSEMBLING)


def _assemble(job: RunningJob, step: Step) -> None:
    from coding_app.engine.models import save_model
    from coding_app.engine.training import assemble

    folder = _snapshot(step.retraining)
    model = assemble(folder / "engine", progress=lambda fraction, _: job.progress(fraction))
    job.progress(1)
    if step.retraining.is_demo:
        model.notes["demo"] = True
    save_model(model, folder / "model")
    sources = json.loads((folder / "sources.json").read_text())
    with transaction.atomic():
        if retraining := _finish(step):
            # The author may have lost the admin role since pressing the button.
            version = register_model(actor=None, path=folder / "model", name=f"Retraining {retraining.pk}", **sources)
            version.author = version.author or retraining.author
            version.save(update_fields=["author"])
            retraining.version = version
            retraining.save()
            end(retraining.pk, State.DONE)
            queue_report(version)


_STAGES: dict[str, Callable[[RunningJob, Step], None]] = {
    State.PREPARING: _prepare,
    State.TRAINING: _train,
    State.ASSEMBLING: _assemble,
}
