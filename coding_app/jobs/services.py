"""What other apps do with jobs."""

import re
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from coding_app.jobs.kinds import KINDS
from coding_app.jobs.models import Job, Priority, Queue, Worker

HEARTBEAT = timedelta(seconds=2)
MISSED_HEARTBEATS = 6


def _is_identifier(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_identifier, value))
    if isinstance(value, str):
        return re.fullmatch(r"[\w.:-]{0,100}", value) is not None
    return value is None or isinstance(value, int | float)


def wake_on_commit(queue: str) -> None:
    from coding_app.jobs.broker import wake  # Celery is slow to import, and most commands never need it.

    transaction.on_commit(partial(wake, queue))


@transaction.atomic
def enqueue(kind: str, *, priority: int = Priority.NORMAL, key: str = "", **arguments: object) -> Job:
    """Add a job within the caller's transaction. If one with this `key` has yet to start, that one serves."""
    if not all(map(_is_identifier, arguments.values())):
        raise TypeError("A job's arguments are shown to admins, so they may only be ids, numbers and short names.")
    queue = KINDS[kind].queue
    waiting = Job.objects.filter(kind=kind, key=key, state=Job.State.PENDING)
    # The update locks the row, so the waiting job cannot start before the caller's changes are visible to it.
    if key and waiting.update(priority=Least("priority", int(priority))):
        return waiting.earliest("pk")
    wake_on_commit(queue)
    return Job.objects.create(kind=kind, queue=queue, priority=priority, key=key, arguments=arguments)


@transaction.atomic
def cancel(*, job: Job) -> None:
    """A job that has not started never will. A running one stops at its next `progress` call."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state__in=[Job.State.PENDING, Job.State.FAILED]).update(
        state=Job.State.CANCELLED, finished_at=timezone.now()
    )
    row.filter(state=Job.State.RUNNING).update(cancel_requested=True)


@transaction.atomic
def retry(*, job: Job) -> None:
    """Give a job that was set aside a fresh set of attempts."""
    if Job.objects.filter(pk=job.pk, state=Job.State.FAILED).update(
        state=Job.State.PENDING, attempts=0, error="", finished_at=None, run_after=timezone.now()
    ):
        wake_on_commit(job.queue)


def unfinished_jobs(kind: str) -> QuerySet[Job]:
    return Job.objects.filter(kind=kind, state__in=[Job.State.PENDING, Job.State.RUNNING])


def due_jobs(queue: str) -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.PENDING, queue=queue, run_after__lte=timezone.now())


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(has_stopped=False, seen_at__gte=timezone.now() - MISSED_HEARTBEATS * HEARTBEAT)


def worker_is_alive(queue: str = Queue.SCORING) -> bool:
    return live_workers().filter(queue=queue).exists()
