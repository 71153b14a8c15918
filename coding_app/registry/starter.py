"""The starter model is fitted by a job, so that the site is up meanwhile and can show the progress."""

from django.conf import settings

from coding_app.jobs.models import Job, Priority
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import enqueue
from coding_app.registry.services import activate, active_version, register_model

STARTER_JOB = "registry.starter"


def starter_job() -> Job | None:
    """The latest attempt to fit the starter, with its `percent`, `message`, `state` and `error`."""
    return Job.objects.filter(kind=STARTER_JOB, key=settings.CODE_SYSTEM).order_by("pk").last()


def request_starter() -> None:
    """Does nothing if a model is active or the starter is on its way."""
    job = starter_job()
    if active_version() is None and (job is None or job.is_finished):
        enqueue(STARTER_JOB, priority=Priority.INTERACTIVE, key=settings.CODE_SYSTEM)


def install_starter(job: RunningJob) -> None:
    from coding_app.engine.starter import starter_path

    if active_version() is None:
        path = starter_path(settings.CODE_SYSTEM, progress=job.progress)
        # An admin may have activated a model of their own in the meantime.
        activate(actor=None, version=register_model(actor=None, path=path, name="Starter"), only_if_none=True)
