"""One attempt at a job: claim it, run it, and record how it ended."""

import logging
import time
import traceback
import uuid
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from coding_app.common.errors import InputError
from coding_app.jobs.disk import DISK_FULL, is_disk_full
from coding_app.jobs.kinds import KINDS
from coding_app.jobs.models import Job
from coding_app.jobs.services import due_jobs

logger = logging.getLogger(__name__)

PROGRESS_INTERVAL_SECONDS = 0.5
RETRY_DELAY = timedelta(seconds=1)
OUTAGE_RETRY_DELAY = timedelta(seconds=10)


class Stopped(BaseException):
    """Raised by `progress` when a job is to stop. Like KeyboardInterrupt, it passes through `except Exception`."""


class Cancelled(Stopped):
    """Someone cancelled the job. Otherwise a stopped job will be run again, and should keep its checkpoints."""


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, claim=job.claim)


class RunningJob:
    """What a job's function is given."""

    def __init__(self, job: Job, shutting_down: Callable[[], bool]) -> None:
        self.id = job.pk
        self.attempt = job.attempts
        self._job = job
        self._shutting_down = shutting_down
        self._next_report = 0.0

    def progress(self, fraction: float, message: str = "") -> None:
        """Report progress, as often as is convenient. Raises Stopped or Cancelled if the job should not go on."""
        if self._shutting_down():
            raise Stopped
        if time.monotonic() < self._next_report and fraction < 1:
            return
        self._next_report = time.monotonic() + PROGRESS_INTERVAL_SECONDS
        wanted = _held(self._job).filter(cancel_requested=False)
        if not wanted.update(progress=min(max(fraction, 0), 1), message=message[:300], heartbeat_at=timezone.now()):
            raise Cancelled if _held(self._job).exists() else Stopped


def claim_next(queue: str, worker: str) -> Job | None:
    while candidate := due_jobs(queue).order_by("priority", "id").values_list("pk", flat=True).first():
        claim, now = uuid.uuid4(), timezone.now()
        due_jobs(queue).filter(pk=candidate).update(
            state=Job.State.RUNNING,
            claim=claim,
            worker=worker,
            attempts=F("attempts") + 1,
            started_at=now,
            heartbeat_at=now,
        )
        if job := Job.objects.filter(pk=candidate, claim=claim).first():
            return job
    return None


def run(job: Job, *, shutting_down: Callable[[], bool] = lambda: False) -> Exception | None:
    """Run a claimed job. Returns the exception that it crashed with, if any."""
    try:
        KINDS[job.kind].run(RunningJob(job, shutting_down), **job.arguments)
    except Cancelled:
        _finish(job, Job.State.CANCELLED)
    except Stopped:
        _put_back(job)
    except InputError as error:
        fail(job, str(error), for_good=True)
    except Exception as error:
        logger.exception("Attempt %d of %s failed.", job.attempts, job)
        if is_disk_full(error):
            fail(job, DISK_FULL, delay=OUTAGE_RETRY_DELAY)
        elif isinstance(error, OperationalError | InterfaceError):
            fail(job, _describe(error), delay=OUTAGE_RETRY_DELAY)
        else:
            fail(job, _describe(error))
        return error
    else:
        _finish(job, Job.State.DONE, progress=1, error="")
        seconds = (timezone.now() - (job.started_at or job.created_at)).total_seconds()
        logger.info("job done", extra={"fields": {"job": job.pk, "kind": job.kind, "seconds": round(seconds, 3)}})
    return None


def _describe(error: Exception) -> str:
    """The exception's own message is left out, because it may quote a note."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.name} ({Path(frame.filename).name}, line {frame.lineno})."


def _finish(job: Job, state: Job.State, **fields: object) -> bool:
    return bool(_held(job).update(state=state, finished_at=timezone.now(), **fields))


@transaction.atomic
def _put_back(job: Job) -> None:
    """An orderly shutdown is no fault of the job's, so it costs no attempt."""
    if not _held(job).filter(cancel_requested=False).update(state=Job.State.PENDING, attempts=F("attempts") - 1):
        _finish(job, Job.State.CANCELLED)


@transaction.atomic
def fail(job: Job, error: str, *, for_good: bool = False, delay: timedelta = RETRY_DELAY) -> None:
    """End this attempt. The job is tried again a little later, or set aside if that was its last."""
    kind = KINDS.get(job.kind)
    if _held(job).select_for_update().values_list("cancel_requested", flat=True).first():
        _finish(job, Job.State.CANCELLED)
    elif kind and not for_good and job.attempts < kind.max_attempts:
        _held(job).update(state=Job.State.PENDING, error=error, run_after=timezone.now() + delay * job.attempts)
    elif _finish(job, Job.State.FAILED, error=error):
        logger.error("%s was set aside.", job)
        if kind and kind.on_failure:
            job.refresh_from_db()
            try:
                with transaction.atomic():
                    kind.on_failure(job)
            except Exception:
                logger.exception("The failure handler of %s failed.", job)
