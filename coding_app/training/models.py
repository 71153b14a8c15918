from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.charts.models import Chart
from coding_app.jobs.models import Job
from coding_app.registry.models import ModelVersion


class Retraining(models.Model):
    """One press of the button, from the snapshot of the charts to a registered candidate."""

    class State(models.TextChoices):
        PREPARING = "preparing", "Reading the charts"
        TRAINING = "training", "Training"
        ASSEMBLING = "assembling", "Putting the model together"
        DONE = "done", "Finished"
        FAILED = "failed", "Failed"
        CANCELLED = "cancelled", "Cancelled"

    state = models.CharField(max_length=12, choices=State, default=State.PREPARING)
    code_system = models.CharField(max_length=20)
    training_settings = models.JSONField()
    is_demo = models.BooleanField(default=False)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None for the schedule.
    snapshot = models.CharField(max_length=40, blank=True)  # The folder of the attempt to prepare that succeeded.
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="retrainings")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(name="one_retraining_at_a_time", fields=["code_system"], condition=Q(ended_at=None))
        ]

    def __str__(self) -> str:
        return f"Retraining {self.pk}{' (demo)' if self.is_demo else ''}"

    def get_absolute_url(self) -> str:
        return reverse("training:retraining", args=[self.pk])

    @property
    def folder(self) -> Path:
        """Holds patient data, so it lasts only as long as the retraining."""
        return workspaces() / str(self.pk)


def workspaces() -> Path:
    return Path(settings.DATA_DIR) / "training"


class Step(models.Model):
    """One job of a retraining. In the training stage, each fold and the final chain is a step."""

    retraining = models.ForeignKey(Retraining, models.CASCADE, related_name="steps", db_index=False)
    stage = models.CharField(max_length=12, choices=Retraining.State)
    unit = models.CharField(max_length=100, blank=True)
    job = models.ForeignKey(Job, models.PROTECT, related_name="retraining_steps")
    is_done = models.BooleanField(default=False)
    trace = models.JSONField(default=list)  # Pairs of the fraction done and the log-likelihood.

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="each_step_once", fields=["retraining", "stage", "unit"])]

    def __str__(self) -> str:
        return self.unit.replace("-", " ").capitalize() or self.get_stage_display()


class Report(models.Model):
    """A version beside the one that was active, on held-out charts. `figures` is null until the job has run."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="reports")
    against = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="+")
    is_demo = models.BooleanField(default=False)  # The charts were synthetic.
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="model_reports")
    verdict = models.CharField(max_length=10, blank=True)
    figures = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"report on model {self.version_id}"


class Schedule(models.Model):
    """Retrain after this many newly finished charts. Without a row, nothing is scheduled."""

    code_system = models.CharField(max_length=20, primary_key=True)
    after_charts = models.PositiveIntegerField()
    since = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"after {self.after_charts} charts"


class Coherence(models.Model):
    """How well each of a version's topics hangs together, measured when `charts` charts were there."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, primary_key=True)
    is_demo = models.BooleanField()
    charts = models.PositiveIntegerField()
    values = models.JSONField()

    def __str__(self) -> str:
        return f"coherence of model {self.pk}"


class CorpusAudit(models.Model):
    """One pass of a model over the coded charts. Only the latest is kept."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    is_demo = models.BooleanField()
    charts = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    jobs = models.ManyToManyField(Job, related_name="corpus_audits")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"corpus audit {self.pk}"


class Finding(models.Model):
    """A code that is probably wrong or missing. It is out of date once the chart's revision has moved on."""

    audit = models.ForeignKey(CorpusAudit, models.CASCADE, related_name="findings", db_index=False)
    chart = models.ForeignKey(Chart, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()
    code = models.CharField(max_length=40)
    is_missing = models.BooleanField()
    probability = models.FloatField()
    rank = models.FloatField(default=0)  # Among findings of its kind, the lowest is the surest.
    swap_to = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_finding_a_code", fields=["audit", "chart", "code"])]
        indexes = [models.Index(name="findings_in_order", fields=["audit", "is_missing", "rank"])]

    def __str__(self) -> str:
        return f"{self.code} is probably {'missing' if self.is_missing else 'wrong'}"
