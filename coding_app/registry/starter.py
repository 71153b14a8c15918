"""The starter model is fitted by a job, so that the site is up meanwhile and can show the progress."""

from django.conf import settings

from coding_app.jobs.models import Job, Priority
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import enqueue
from coding_app.registry.services import activate_starter, active_version, register_model

STARTER_JOB = "registry.starter"


def starter_job() -> Job | None:
    """The latest attempt to fit the starter, with its `percent`, `message`, `state` and `error`."""
    return Job.objects.filter(kind=STARTER_JOB, key=settings.CODE_SYSTEM).order_by("pk").last()


def _is_wanted() -> bool:
    """With a starter active it is looked at again, since an upgrade may have brought a better one."""
    active = active_version()
    return active is None or active.is_starter


def request_starter() -> None:
    job = starter_job()
    if _is_wanted() and (job is None or job.is_finished):
        enqueue(STARTER_JOB, priority=Priority.INTERACTIVE, key=settings.CODE_SYSTEM)


def install_starter(job: RunningJob) -> None:
    from coding_app.engine.training import starter_path

    if _is_wanted():
        path = starter_path(settings.CODE_SYSTEM, progress=job.progress)
        activate_starter(register_model(actor=None, path=path, name="Starter"))
