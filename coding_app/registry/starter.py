"""The starter model is fitted by a job, so that the site is up meanwhile and can show the progress."""

from pathlib import Path

from django.conf import settings

from coding_app.engine.signals import installed_encoder
from coding_app.jobs.models import Job, Priority
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import enqueue
from coding_app.registry.needs import unmet_need
from coding_app.registry.services import activate_starter, active_version, register_model
from coding_app.terminology.book import book_digest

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
        enqueue(STARTER_JOB, priority=Priority.INTERACTIVE, key=settings.CODE_SYSTEM, references=_references())


def notice_new_references() -> None:
    """`fetch_references` knows nothing of the database, so a running server looks for its work.

    Each set of references is tried once, so that machines whose caches differ do not take turns for ever.
    """
    active = active_version()
    if active is None or not active.is_starter:
        return
    references = _references()
    if references and not Job.objects.filter(kind=STARTER_JOB, arguments__references=references).exists():
        request_starter()


def _references() -> str:
    encoder = installed_encoder()
    return book_digest(settings.CODE_SYSTEM) + (encoder.digest if encoder else "")


def install_starter(job: RunningJob, references: str = "") -> None:
    """`references` only records what was installed when the job was asked for."""
    from coding_app.engine.training import starter_path

    if _is_wanted():
        _install(starter_path(settings.CODE_SYSTEM, progress=job.progress, meanwhile=_install_if_none_works))


def _install_if_none_works(path: Path) -> None:
    """A starter that works is kept until the best one is ready, which spares a round of rescoring."""
    active = active_version()
    if active is None or unmet_need(active):
        _install(path)


def _install(path: Path) -> None:
    activate_starter(register_model(actor=None, path=path, name="Starter"))
