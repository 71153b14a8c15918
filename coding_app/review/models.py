from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.charts.models import Chart, Event
from coding_app.registry.models import ModelVersion


class Verdict(models.TextChoices):
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Origin(models.TextChoices):
    SUBMITTED = "submitted", "Came with the chart"
    SUGGESTED = "suggested", "Suggested"
    MANUAL = "manual", "Added by hand"


class PresentOnAdmission(models.TextChoices):
    YES = "Y", "Yes"
    NO = "N", "No"
    UNKNOWN = "U", "Not documented"
    UNDETERMINED = "W", "Clinically undetermined"


class Decision(models.Model):
    """What a person has said about one code, and what the model said at that moment."""

    chart = models.ForeignKey(Chart, models.CASCADE, related_name="decisions", db_index=False)
    code = models.CharField(max_length=40)
    code_system = models.CharField(max_length=10)
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)  # Blank: only POA or evidence is set.
    origin = models.CharField(max_length=10, choices=Origin)
    reason = models.TextField(blank=True)
    swapped_to = models.CharField(max_length=40, blank=True)
    poa = models.CharField(max_length=1, choices=PresentOnAdmission, blank=True)
    evidence = models.JSONField(default=list)  # Pairs of start and end, in code points.
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    probability = models.FloatField(null=True)
    flags = models.JSONField(default=list)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="one_decision_per_code", fields=["chart", "code"])]

    def __str__(self) -> str:
        return f"{self.code} {self.verdict}"


class Override(models.Model):
    """A coder's reason for letting a code stand against an edit."""

    chart = models.ForeignKey(Chart, models.CASCADE, related_name="overrides", db_index=False)
    code = models.CharField(max_length=40)
    rule = models.CharField(max_length=40)
    reason = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_override_per_edit", fields=["chart", "code", "rule"])]

    def __str__(self) -> str:
        return f"{self.code} despite {self.rule}"


class UndoStep(models.Model):
    """A chart's codes, decisions and overrides as they were before an event. Finishing clears the steps."""

    chart = models.ForeignKey(Chart, models.CASCADE, related_name="undo_steps")
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")
    codes = models.JSONField()
    rows = models.TextField()  # As written by Django's JSON serializer.

    def __str__(self) -> str:
        return f"before {self.event}"


class Receipt(models.Model):
    """Proof that a browser's request was carried out, so that sending it again after a lost reply does nothing."""

    chart = models.ForeignKey(Chart, models.CASCADE, related_name="receipts", db_index=False)
    token = models.CharField(max_length=64)
    revision = models.PositiveIntegerField()  # The one that the request produced, or 0 if it produced none.

    class Meta:
        constraints = [models.UniqueConstraint(name="one_receipt_per_request", fields=["chart", "token"])]

    def __str__(self) -> str:
        return self.token


class AuditState(models.TextChoices):
    DRAWN = "drawn", "To audit"
    RETURNED = "returned", "Returned to the coder"
    ANSWERED = "answered", "Back with the auditor"
    APPROVED = "approved", "Approved"
    SETTLED = "settled", "Settled"


class Sampling(models.TextChoices):
    RANDOM = "random", "At random"
    RISK = "risk", "Highest risk first"


class Audit(models.Model):
    """It ends as approved if the auditor agreed at once, and as settled if the chart was returned or corrected."""

    chart = models.ForeignKey(Chart, models.CASCADE, related_name="audits")
    auditor = models.ForeignKey(User, models.PROTECT, related_name="+")
    coder = models.ForeignKey(User, models.PROTECT, related_name="+")
    sampling = models.CharField(max_length=10, choices=Sampling)
    state = models.CharField(max_length=10, choices=AuditState, default=AuditState.DRAWN)
    audited_codes = models.JSONField()  # The final codes that the auditor first judged.
    drawn_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(name="nobody_audits_themselves", condition=~Q(auditor=models.F("coder"))),
            models.UniqueConstraint(name="one_audit_at_a_time", fields=["chart"], condition=Q(closed_at=None)),
        ]

    def __str__(self) -> str:
        return f"audit {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("review:audit", args=[self.pk])


class AuditMessage(models.Model):
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="messages")
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    code = models.CharField(max_length=40, blank=True)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"message {self.pk} of {self.audit}"
