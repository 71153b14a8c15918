"""A worker process: one job at a time, with a heartbeat and the sweeper on threads beside it."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from celery import signals
from celery.worker import state
from django.db import close_old_connections
from django.utils import timezone

from coding_app.jobs import running, sweeper
from coding_app.jobs.broker import WAKE_TASK, app
from coding_app.jobs.kinds import WARM_UPS
from coding_app.jobs.models import Job, Queue, Worker
from coding_app.jobs.services import HEARTBEAT

logger = logging.getLogger(__name__)

SWEEP_INTERVAL = timedelta(seconds=1)
WARM_UP_INTERVAL = timedelta(seconds=2)
TRAINING_NICENESS = 5
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

_current_job: Job | None = None
_stopping = threading.Event()
_threads: list[threading.Thread] = []


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def worker_command(queues: Sequence[str]) -> list[str]:
    """The solo pool never forks, which the engine's thread pools would not survive. More workers are more processes."""
    celery = [sys.executable, "-P", "-m", "celery", "--quiet", "--app", "coding_app.config.celery"]
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    return [*celery, "worker", "--queues", ",".join(queues), *options]


def worker_environment(queues: Sequence[str]) -> dict[str, str]:
    """Only training uses more than one core. Elsewhere, idle BLAS threads would spin on the other workers' cores."""
    return {**({} if Queue.TRAINING in queues else ONE_THREAD), **os.environ}


def _is_shutting_down() -> bool:
    return state.should_stop is not None or state.should_terminate is not None


@app.task(name=WAKE_TASK)
def run_next_job(queue: str) -> None:
    global _current_job
    try:
        close_old_connections()
        _current_job = running.claim_next(queue, worker_name(os.getpid()))
        if _current_job:
            running.run(_current_job, shutting_down=_is_shutting_down)
    except Exception:  # Celery would log the exception's message.
        logger.exception("The database could not be reached; the job will be taken up again.")
    finally:
        _current_job = None


def _beat(queues: list[str]) -> None:
    now, name = timezone.now(), worker_name(os.getpid())
    if job := _current_job:
        Job.objects.filter(pk=job.pk, claim=job.claim).update(heartbeat_at=now)
    if not Worker.objects.filter(name=name, has_stopped=False).update(seen_at=now):
        Worker.objects.filter(name=name).delete()  # An earlier process had this id.
        Worker.objects.bulk_create([Worker(name=name, queue=queue) for queue in queues], ignore_conflicts=True)


def _repeat(interval: timedelta, function: Callable[[], None]) -> None:
    def loop() -> None:
        while not _stopping.is_set():
            try:
                close_old_connections()
                function()
            except Exception:
                logger.exception("A worker's upkeep failed, and will be tried again.")
            _stopping.wait(interval.total_seconds())

    _threads.append(threading.Thread(target=loop, daemon=True))
    _threads[-1].start()


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Having a receiver stops Celery from installing its own formatters, which print exceptions' messages."""


@signals.worker_ready.connect
def _report_for_work(**_: Any) -> None:
    queues = list(app.amqp.queues.consume_from)
    if queues == [Queue.TRAINING]:
        os.nice(TRAINING_NICENESS)
    _repeat(HEARTBEAT, lambda: _beat(queues))
    _repeat(SWEEP_INTERVAL, sweeper.run_periodic_work)
    for queue in WARM_UPS.keys() & queues:
        _repeat(WARM_UP_INTERVAL, WARM_UPS[queue])


@signals.worker_shutdown.connect
def _leave(**_: Any) -> None:
    _stopping.set()
    for thread in _threads:
        thread.join(HEARTBEAT.total_seconds())
    Worker.objects.filter(name=worker_name(os.getpid())).update(has_stopped=True)
