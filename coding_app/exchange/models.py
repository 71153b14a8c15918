from django.db import models
from django.urls import reverse
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.charts.models import Chart, ChartQuerySet, Purpose
from coding_app.jobs.models import Job


class Import(models.Model):
    """A set of files that are read together, from their preview to their undoing."""

    class State(models.TextChoices):
        CHECKING = "checking", "Reading the files"
        PREVIEW = "preview", "Ready to import"
        IMPORTING = "importing", "Importing"
        STOPPED = "stopped", "Stopped"
        DONE = "done", "Imported"
        UNDOING = "undoing", "Undoing"
        UNDONE = "undone", "Undone"

    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    purpose = models.CharField(max_length=10, choices=Purpose)
    state = models.CharField(max_length=10, choices=State)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # None when run from a terminal.
    error = models.TextField(blank=True)

    columns = models.JSONField(default=dict)  # The user's corrections: {table: {column: role}}.
    date_order = models.CharField(max_length=12, blank=True)
    skip_unreadable = models.BooleanField(default=False)

    counts = models.JSONField(default=dict)
    findings = models.JSONField(default=dict)  # Tables, first charts and first notices. It is patient data.
    report = models.FileField(upload_to="imports", blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("exchange:import", args=[self.pk])

    @property
    def source(self) -> str:
        """What its charts have in their `source`."""
        return f"import:{self.pk}"

    @property
    def charts(self) -> ChartQuerySet:
        return Chart.objects.filter(source=self.source)

    @property
    def is_working(self) -> bool:
        return self.state in (self.State.CHECKING, self.State.IMPORTING, self.State.UNDOING)


class Original(models.Model):
    """A file as it was given. Its own name is only ever shown, never used as a path."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="originals")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    file = models.FileField(upload_to="imports")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"original {self.pk}"


class Mention(models.Model):
    """An id of a chart or patient that occurs in an original, which must go if that patient is erased."""

    original = models.ForeignKey(Original, models.CASCADE, related_name="mentions")
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_mention_per_original", fields=["name", "original"])]

    def __str__(self) -> str:
        return f"mention {self.pk}"


class Encounter(models.Model):
    """How HL7 messages and FHIR resources know a chart, so that a later addendum or replacement finds it."""

    chart = models.OneToOneField(Chart, models.CASCADE, primary_key=True, related_name="+")
    name = models.CharField(max_length=200, db_index=True)
    documents = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"encounter of chart {self.pk}"
