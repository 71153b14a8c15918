"""The paper's experiments as jobs, so that every training worker takes a share of the fits."""

import time
from collections.abc import Callable
from pathlib import Path

from django.conf import settings

from coding_app.common.errors import InputError
from coding_app.jobs.models import Job, Priority
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import cancel, enqueue

FIT_JOB = "training.experiment_fit"
POLL_SECONDS = 1


def shared_workspace() -> Path:
    return settings.DATA_DIR / "experiments"


def run_fit_job(job: RunningJob, *, experiment: str, method: str, mu: float) -> None:
    from coding_app.engine.experiments import run_fit

    run_fit(shared_workspace(), f"{experiment}/{method}@{mu}", job.progress)


def run_on_workers(names: list[str], progress: Callable[[float], object]) -> None:
    """Queue the prepared fits behind any retraining, and wait for them. However it ends, no note's words are left."""
    ids = []
    try:
        for name in names:
            experiment, method, mu = name.replace("@", "/").split("/")
            ids.append(enqueue(FIT_JOB, priority=Priority.BULK, experiment=experiment, method=method, mu=float(mu)).pk)
        while True:
            jobs = list(Job.objects.filter(pk__in=ids))
            if stopped := next((job for job in jobs if job.is_finished and job.state != Job.State.DONE), None):
                raise InputError(f"A fit did not finish. {stopped.error or 'It was cancelled.'}")
            progress(sum(job.progress for job in jobs) / len(jobs))
            if all(job.is_finished for job in jobs):
                return
            time.sleep(POLL_SECONDS)
    finally:
        for job in Job.objects.filter(pk__in=ids).exclude(state=Job.State.DONE):
            cancel(job=job)
        for path in (shared_workspace() / names[0]).parent.iterdir():
            if path.suffix != ".json":
                path.unlink(missing_ok=True)
