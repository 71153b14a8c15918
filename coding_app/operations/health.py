"""The state of the installation, for /healthz, the status page and the metrics."""

from dataclasses import dataclass
from datetime import datetime

from django.db import Error as DatabaseError
from django.db.models import Count, Min

from coding_app.jobs.models import Job, Queue
from coding_app.jobs.services import live_workers
from coding_app.registry.services import active_version


def not_ready() -> list[str]:
    """Those of database, broker, worker and model that are not ready."""
    from coding_app.jobs.broker import waiting_messages

    ready = {"broker": waiting_messages(Queue.SCORING) is not None}
    try:
        ready["worker"] = set(live_workers().values_list("queue", flat=True)) >= set(Queue.values)
        ready["model"] = active_version() is not None
    except DatabaseError:
        ready["database"] = False
    return [part for part, is_ready in ready.items() if not is_ready]


@dataclass
class QueueState:
    name: str
    workers: int = 0
    pending: int = 0
    running: int = 0
    failed: int = 0
    oldest_pending: datetime | None = None


def queue_states() -> list[QueueState]:
    queues = {name: QueueState(name) for name in Queue.values}
    for name in live_workers().values_list("queue", flat=True):
        queues[name].workers += 1
    jobs = Job.objects.filter(state__in=[Job.State.PENDING, Job.State.RUNNING, Job.State.FAILED])
    for row in jobs.values("queue", "state").annotate(count=Count("pk"), oldest=Min("run_after")):
        setattr(queues[row["queue"]], row["state"], row["count"])
        if row["state"] == Job.State.PENDING:
            queues[row["queue"]].oldest_pending = row["oldest"]
    return list(queues.values())
