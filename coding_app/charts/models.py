from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from numpy.typing import NDArray

from coding_app.accounts.access_log import Subject, record_access
from coding_app.accounts.models import Action, User
from coding_app.charts.validation import date_remarks
from coding_app.encounter import STAY_FACTS, Case, Stay
from coding_app.engine.results import CodeScore, Scores
from coding_app.registry.models import ModelVersion
from coding_app.terminology import CodeSystem, load_code_system

CLAIM_IDLE_LIMIT = timedelta(minutes=15)


def claim_cutoff() -> datetime:
    """A claim that has been idle since before this moment has expired."""
    return timezone.now() - CLAIM_IDLE_LIMIT


class Purpose(models.TextChoices):
    CODE = "code", "To be coded"
    CHECK = "check", "To be checked"
    HISTORY = "history", "Coded history"


class State(models.TextChoices):
    WAITING = "waiting", "Being scored"
    SET_ASIDE = "set_aside", "Set aside"
    OPEN = "open", "Ready"
    HELD = "held", "On hold"
    FINISHED = "finished", "Finished"
    HISTORY = "history", "Coded history"


UNSCORED = (State.WAITING, State.SET_ASIDE)
CODED = (State.FINISHED, State.HISTORY)


class ChartPriority(models.IntegerChoices):
    LOW = 0
    NORMAL = 1
    HIGH = 2


class ChartQuerySet(models.QuerySet["Chart"]):
    def coded(self) -> "ChartQuerySet":
        """Charts whose `codes` are final."""
        return self.filter(state__in=CODED)

    def untouched(self) -> "ChartQuerySet":
        """Charts that nobody has changed or is working on."""
        return self.filter(revision=0).exclude(claim_seen_at__gte=claim_cutoff())

    def subjects(self) -> Iterator[Subject]:
        """For the access log."""
        return self.values_list("external_id", "patient_id").iterator()

    def claimed(self) -> "ChartQuerySet":
        return self.filter(state=State.OPEN, claim_seen_at__gte=claim_cutoff())

    def free(self) -> "ChartQuerySet":
        return self.filter(state=State.OPEN).exclude(claim_seen_at__gte=claim_cutoff())


# The queue's indexes carry every column that it filters on, so counting and paging never visit the table.
_FILTERED = ["is_demo", "assignee", "claim_seen_at", "purpose", "missing_count", "doubtful_count"]


class Chart(models.Model):
    """One encounter. The note and the scores have their own tables, which keeps the queue's rows narrow."""

    external_id = models.CharField(max_length=200, unique=True)
    content_hash = models.CharField(max_length=64)  # Of the chart as it arrived, so a late retry still matches.
    code_system = models.CharField(max_length=10)
    purpose = models.CharField(max_length=10, choices=Purpose)
    is_demo = models.BooleanField(default=False)
    source = models.CharField(max_length=50, blank=True, db_index=True)
    original = models.CharField(max_length=255, blank=True)  # Its name in storage.
    original_name = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)

    patient_id = models.CharField(max_length=200, blank=True, db_index=True)
    age = models.PositiveSmallIntegerField(null=True)
    sex = models.CharField(max_length=1, blank=True)
    discharge_date = models.DateField(null=True)

    submitted_codes = models.JSONField(default=list)
    codes = models.JSONField(default=list)  # The submitted codes with every decision applied, principal first.

    scored_at = models.DateTimeField(null=True)  # Null unless there are suggestions for the whole note.
    risk = models.FloatField(default=0)
    missing_count = models.PositiveSmallIntegerField(default=0)
    doubtful_count = models.PositiveSmallIntegerField(default=0)

    state = models.CharField(max_length=10, choices=State)
    attention = models.TextField(blank=True)  # Each reason why it has left the queue or come back, latest first.
    priority = models.SmallIntegerField(choices=ChartPriority, default=ChartPriority.NORMAL)
    # The assignee owns the chart, and a holder only has it locked. Only `lifecycle` changes them, or the state.
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    is_self_assigned = models.BooleanField(default=False)  # Its owner only began coding it, and may give it back.
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    claim_seen_at = models.DateTimeField(null=True, db_index=True)
    revision = models.PositiveIntegerField(default=0)  # Counts people's changes. Scoring leaves it alone.
    finished_at = models.DateTimeField(null=True)
    finished_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)

    objects = ChartQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(name="chart_by_priority", fields=["-priority", "id", "state", *_FILTERED]),
            models.Index(name="chart_by_risk", fields=["-risk", "id", "state", *_FILTERED]),
            models.Index(name="chart_by_state", fields=["state", "-priority", "id", "risk", *_FILTERED]),
            models.Index(name="chart_by_finish", fields=["finished_at"], condition=Q(finished_at__isnull=False)),
            models.Index(name="chart_by_original", fields=["original"]),
        ]
        constraints = [
            models.CheckConstraint(
                name="only_queued_charts_are_claimed",
                condition=Q(holder=None, claim_seen_at=None)
                | Q(holder__isnull=False, claim_seen_at__isnull=False, state__in=[State.OPEN, State.WAITING]),
            ),
            models.CheckConstraint(
                name="finished_charts_have_a_date",
                condition=Q(state=State.FINISHED, finished_at__isnull=False)
                | (~Q(state=State.FINISHED) & Q(finished_at=None)),
            ),
        ]

    def __str__(self) -> str:
        return self.external_id

    def get_absolute_url(self) -> str:
        return reverse("review:chart", args=[self.pk])

    @property
    def log_target(self) -> str:
        return f"chart {self.external_id}"

    @property
    def identity(self) -> str:
        """Tells this chart from one that has its number in another database."""
        return f"{self.pk}-{self.created_at.timestamp():.6f}"

    @property
    def subject(self) -> Subject:
        return self.external_id, self.patient_id

    def log_access(self, user: User | None, action: Action, detail: str = "") -> None:
        record_access(user=user, action=action, target=self.log_target, detail=detail, about=[self.subject])

    @property
    def text(self) -> str:
        return self.note.text

    @property
    def system(self) -> CodeSystem:
        return load_code_system(self.code_system)

    @property
    def scored(self) -> bool:
        return self.scored_at is not None

    @property
    def date_remarks(self) -> list[str]:
        return date_remarks(self.discharge_date)

    @property
    def is_claimed(self) -> bool:
        return self.claim_seen_at is not None and self.claim_seen_at >= claim_cutoff()

    @property
    def status(self) -> str:
        return "In progress" if self.is_claimed and self.state == State.OPEN else self.get_state_display()

    @property
    def stay(self) -> Stay:
        """Each fact of a `Stay` is a column of the same name."""
        return Stay().completed_by(Stay(**{name: getattr(self, name) for name in STAY_FACTS}))

    def as_case(self, codes: list[str]) -> Case:
        return Case.of(self.external_id, self.text, codes, **self.stay.known())

    def get_scores(self) -> Scores | None:
        """The suggestions, and the verdicts on the submitted codes. Token topics are in `scoring.topic_spans`."""
        return Scores.from_json(self.scoring.scores) if self.scored else None

    def get_added_scores(self) -> list[CodeScore]:
        return [CodeScore.from_json(row) for row in self.scoring.added] if self.scored else []


class Note(models.Model):
    """Text only ever grows at its end, so stored offsets stay true."""

    chart = models.OneToOneField(Chart, models.CASCADE, primary_key=True)
    addendum_starts = models.JSONField(default=list)
    text = models.TextField()

    def __str__(self) -> str:
        return f"note of chart {self.pk}"


class Scoring(models.Model):
    """A chart's one set of suggestions, with the model and thresholds that made it."""

    chart = models.OneToOneField(Chart, models.CASCADE, primary_key=True)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    thresholds = models.CharField(max_length=60)
    scores = models.JSONField()
    added = models.JSONField(default=list)  # The model's verdicts on the codes that were added by hand.
    token_topics = models.BinaryField()

    def __str__(self) -> str:
        return f"suggestions for chart {self.pk}"

    @property
    def topic_spans(self) -> NDArray[np.int32]:
        """A row of start, end and topic for each word that the model knows."""
        return np.frombuffer(self.token_topics, dtype="<i4").reshape(-1, 3)


class TopicMix(models.Model):
    """Where a chart lies among one model's topics. Unlike suggestions, it follows the active model after finishing."""

    chart = models.OneToOneField(Chart, models.CASCADE, primary_key=True, related_name="topic_mix")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    top_share = models.FloatField()
    mix = models.BinaryField()  # Little-endian float32. Empty if the model could not read the note.

    def __str__(self) -> str:
        return f"topic mix of chart {self.pk}"


class Event(models.Model):
    """One line of a chart's history. Its arrival is told by the chart itself."""

    class Kind(models.TextChoices):
        SCORED = "scored"
        SET_ASIDE = "set_aside", "Set aside"
        ADDENDUM = "addendum", "Addendum added"
        ASSIGNED = "assigned"
        PRIORITY = "priority", "Priority set"
        CLAIMED = "claimed"
        RELEASED = "released"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        SWAPPED = "swapped"
        MOVED = "moved"
        POA = "poa", "Present on admission set"
        EVIDENCE = "evidence", "Evidence attached"
        OVERRIDDEN = "overridden", "Edit overridden"
        UNDONE = "undone"
        HELD = "held", "Put on hold"
        RESUMED = "resumed"
        FINISHED = "finished"
        REOPENED = "reopened"
        AUDIT = "audit"

    chart = models.ForeignKey(Chart, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind)
    code = models.CharField(max_length=40, blank=True)
    text = models.TextField(blank=True)
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.code}".strip()
