"""Recovery. Every worker sweeps, so there is no scheduler to keep alive."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from coding_app.jobs.kinds import PERIODIC
from coding_app.jobs.models import Job, Queue, Schedule, Worker
from coding_app.jobs.running import fail
from coding_app.jobs.services import due_jobs

logger = logging.getLogger(__name__)

KEEP_FINISHED_JOBS = timedelta(days=7)
MOST_MESSAGES_A_SWEEP = 1000


def run_periodic_work() -> None:
    now = timezone.now()
    due_at = dict(Schedule.objects.values_list("name", "due_at"))
    for name, (interval, function) in list(PERIODIC.items()):
        if name not in due_at:
            Schedule.objects.bulk_create([Schedule(name=name, due_at=now)], ignore_conflicts=True)
        elif due_at[name] > now:
            continue
        if Schedule.objects.filter(name=name, due_at__lte=now).update(due_at=now + interval):
            try:
                function()
            except Exception:
                logger.exception("The periodic work %s failed.", name)


def _take_back(jobs: QuerySet[Job]) -> None:
    for job in jobs.filter(state=Job.State.RUNNING):
        fail(job, "Its worker died while running it.")


def bury_worker(name: str) -> None:
    """For a supervisor that has seen the worker die, and so need not wait for the timeout."""
    Worker.objects.filter(name=name).update(has_stopped=True)
    _take_back(Job.objects.filter(worker=name))


def recover_jobs() -> None:
    """Take back the jobs of silent workers, and make up for messages that the broker lost or never got."""
    from coding_app.jobs import broker

    _take_back(Job.objects.filter(heartbeat_at__lt=timezone.now() - settings.JOB_TIMEOUT))
    for queue in Queue:
        if (due := due_jobs(queue).count()) and (waiting := broker.waiting_messages(queue)) is not None:
            broker.wake(queue, min(due - waiting, MOST_MESSAGES_A_SWEEP))


def prune() -> None:
    from coding_app.jobs import broker

    now = timezone.now()
    Worker.objects.filter(seen_at__lt=now - timedelta(hours=1)).delete()
    old = Job.objects.filter(state__in=[Job.State.DONE, Job.State.CANCELLED], finished_at__lt=now - KEEP_FINISHED_JOBS)
    # A job that another app still points to is part of that app's history.
    old.filter(**{f"{relation.name}__isnull": True for relation in Job._meta.related_objects}).delete()
    broker.prune_delivered_messages()
