"""The kinds of job and of periodic work. Each app declares its own in its `tasks` module.

The web process imports those modules too, so they import the engine only inside their functions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from coding_app.jobs.models import Job, Priority, Queue

__all__ = ["KINDS", "PERIODIC", "WARM_UPS", "Priority", "Queue", "job_kind", "periodic"]

Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True)
class Kind:
    run: Callable[..., object]
    queue: Queue
    max_attempts: int
    on_failure: Callable[[Job], object] | None


KINDS: dict[str, Kind] = {}
PERIODIC: dict[str, tuple[timedelta, Callable[[], object]]] = {}
# Every worker of the queue calls this every few seconds, to load ahead of time what its next job will need.
WARM_UPS: dict[str, Callable[[], None]] = {}


def job_kind(
    name: str, *, queue: Queue, max_attempts: int = 3, on_failure: Callable[[Job], object] | None = None
) -> Callable[[Function], Function]:
    """Declare `function(job: RunningJob, **arguments)`, which must be safe to run twice.

    A crash, or the worker's death, uses up one attempt; an InputError uses them all. Then the job is set aside, and
    `on_failure(job)` runs in the same transaction.
    """

    def register(function: Function) -> Function:
        KINDS[name] = Kind(function, queue, max_attempts, on_failure)
        return function

    return register


def periodic(name: str, *, seconds: float) -> Callable[[Function], Function]:
    """Declare a quick function that one of the workers calls this often. Anything slow should enqueue a job."""

    def register(function: Function) -> Function:
        PERIODIC[name] = (timedelta(seconds=seconds), function)
        return function

    return register
