from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    """Each has its own workers, so that neither a long import nor a retraining delays a coder."""

    SCORING = "scoring"
    IMPORTS = "imports"
    TRAINING = "training"


class Priority(models.IntegerChoices):
    """Within a queue, the lowest number goes first."""

    INTERACTIVE = 0
    NORMAL = 5
    BULK = 9


class Job(models.Model):
    """The truth about one piece of work. The broker only wakes a worker to come and look here."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=100)
    arguments = models.JSONField(default=dict)
    key = models.CharField(max_length=200, blank=True, db_index=True)
    queue = models.CharField(max_length=20, choices=Queue)
    priority = models.PositiveSmallIntegerField(default=Priority.NORMAL)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    cancel_requested = models.BooleanField(default=False)

    attempts = models.PositiveSmallIntegerField(default=0)
    claim = models.UUIDField(null=True)  # New with each attempt, so that a worker taken for dead cannot report.
    worker = models.CharField(max_length=300, blank=True)
    progress = models.FloatField(default=0)
    message = models.CharField(max_length=300, blank=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    run_after = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        indexes = [models.Index(name="next_job", fields=["state", "queue", "priority", "id"])]

    def __str__(self) -> str:
        return f"job {self.pk} ({self.kind})"

    @property
    def is_finished(self) -> bool:
        return self.state not in (self.State.PENDING, self.State.RUNNING)

    @property
    def percent(self) -> int:
        return int(100 * self.progress)


class Worker(models.Model):
    """A worker process's sign of life, one row for each queue that it serves."""

    name = models.CharField(max_length=300)
    queue = models.CharField(max_length=20, choices=Queue)
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    has_stopped = models.BooleanField(default=False)  # The row stays for an hour, so that the status page can say so.

    class Meta:
        constraints = [models.UniqueConstraint(name="one_row_a_worker_and_queue", fields=["name", "queue"])]

    def __str__(self) -> str:
        return self.name


class Schedule(models.Model):
    """When a piece of periodic work is next due. Workers race to move it on, and the winner does the work."""

    name = models.CharField(max_length=100, primary_key=True)
    due_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
