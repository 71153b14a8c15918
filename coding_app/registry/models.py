from django.conf import settings
from django.db import models
from django.utils import timezone

from coding_app.common.errors import InputError
from coding_app.engine.results import Thresholds


class ModelVersions(models.QuerySet["ModelVersion"]):
    def kept(self) -> "ModelVersions":
        return self.filter(removed_at=None)


class ModelVersion(models.Model):
    """One model file, and where it came from. Once it is removed only this row stays, since histories name it."""

    name = models.CharField(max_length=200)
    file = models.FileField(upload_to="models")
    sha256 = models.CharField(max_length=64, unique=True)
    code_system = models.CharField(max_length=20)
    method = models.CharField(max_length=20)
    training_settings = models.JSONField(default=dict)  # Includes the seed.
    training_charts = models.PositiveIntegerField(default=0)
    fingerprint = models.CharField(max_length=64, blank=True)  # Of the training data; empty if that is unknown.
    is_starter = models.BooleanField(default=False)
    is_demo = models.BooleanField(default=False)
    holds_erased_data = models.BooleanField(default=False)  # It learned from a patient who has since been deleted.
    missing_threshold = models.FloatField()
    unsupported_threshold = models.FloatField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)

    objects = ModelVersions.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        marks = "".join(f" ({mark})" for mark, holds in [("starter", self.is_starter), ("demo", self.is_demo)] if holds)
        return f"Model {self.pk}{marks}"

    def require_kept(self) -> None:
        if self.removed_at:
            raise InputError(f"{self} has been removed.")

    @property
    def seed(self) -> int | None:
        return self.training_settings.get("seed")

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(missing=self.missing_threshold, unsupported=self.unsupported_threshold)


class TrainedOn(models.Model):
    """A chart that a version learned from. Charts are a layer above, so `chart_id` is no foreign key."""

    version = models.ForeignKey(ModelVersion, on_delete=models.CASCADE, related_name="trained_on")
    chart_id = models.BigIntegerField(db_index=True)
    patient_id = models.CharField(max_length=255, blank=True, db_index=True)

    def __str__(self) -> str:
        return f"model {self.version_id}, chart {self.chart_id}"


class ActiveModel(models.Model):
    """The version that scores charts in one code system. Activations take turns by locking this row."""

    code_system = models.CharField(max_length=20, primary_key=True)
    version = models.ForeignKey(ModelVersion, null=True, on_delete=models.PROTECT, related_name="active_in")

    def __str__(self) -> str:
        return self.code_system


class Activation(models.Model):
    version = models.ForeignKey(ModelVersion, on_delete=models.PROTECT, related_name="activations")
    previous = models.ForeignKey(ModelVersion, null=True, on_delete=models.PROTECT, related_name="+")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    is_rollback = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"model {self.previous_id} to model {self.version_id}"
