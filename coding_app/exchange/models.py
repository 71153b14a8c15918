from typing import IO, cast

from django.db import models
from django.urls import reverse
from django.utils import timezone

from coding_app.accounts.access_log import Subject
from coding_app.accounts.models import User
from coding_app.charts.models import Chart, ChartQuerySet, Purpose
from coding_app.formats.files import Choices
from coding_app.formats.values import DateOrder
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
    def choices(self) -> Choices:
        return Choices(self.columns, DateOrder(self.date_order) if self.date_order else None)

    @property
    def shown(self) -> set[Subject]:
        """The charts that its page quotes."""
        quoted = [*self.findings.get("charts", []), *self.findings.get("notices", [])]
        return {(item["id"], item.get("patient_id", "")) for item in quoted if item.get("id")}

    @property
    def is_working(self) -> bool:
        return self.state in (self.State.CHECKING, self.State.IMPORTING, self.State.UNDOING)


class Original(models.Model):
    """A file as it was given. Its own name is only ever shown, never used as a path."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="originals")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    file = models.FileField(upload_to="imports")
    has_mixed_mentions = models.BooleanField(default=False)  # Version 0.1 kept charts' and patients' ids as one list.

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"original {self.pk}"

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], self.file.storage.open(str(self.file.name)).file)


class Mention(models.Model):
    """A chart and its patient, as an original names them. Either may be empty. See `mentions`."""

    original = models.ForeignKey(Original, models.CASCADE, related_name="mentions", db_index=False)
    name = models.CharField(max_length=200, blank=True, db_index=True)
    patient_id = models.CharField(max_length=200, blank=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="each_mention_once", fields=["original", "name", "patient_id"])]

    def __str__(self) -> str:
        return f"mention {self.pk}"


class Encounter(models.Model):
    """How HL7 messages and FHIR resources know a chart, so that a later addendum or replacement finds it."""

    chart = models.OneToOneField(Chart, models.CASCADE, primary_key=True, related_name="+")
    name = models.CharField(max_length=200, db_index=True)
    documents = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"encounter of chart {self.pk}"
