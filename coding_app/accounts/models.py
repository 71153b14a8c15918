import unicodedata
from typing import Any, ClassVar

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    CODER = "coder"
    AUDITOR = "auditor"
    ADMIN = "admin"


def fold_name(username: str) -> str:
    """Names that differ only in letter case, or in how an accent is encoded, are one name."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", username).casefold())


class Users(UserManager["User"]):
    def named(self, username: str) -> "User | None":
        """The one rule by which a name finds its user: at sign-in, from the proxy, and at the terminal."""
        if not username.isprintable():
            return None
        return self.filter(username=username).first() or self.filter(folded_name=fold_name(username)).first()

    def get_by_natural_key(self, username: str | None) -> "User":
        if user := self.named(username or ""):
            return user
        raise User.DoesNotExist


class User(AbstractUser):
    """Users are deactivated and never deleted, so that history keeps its names."""

    role = models.CharField(max_length=10, choices=Role, default=Role.CODER)
    must_change_password = models.BooleanField(default=False)
    totp_secret = models.CharField(max_length=64, blank=True)
    totp_last_step = models.BigIntegerField(default=0)  # A code works once.
    # Null for the later of two names that version 0.1 let differ by case alone. That one must be typed exactly.
    folded_name = models.CharField(max_length=450, unique=True, null=True, editable=False)  # noqa: DJ001
    deactivations = models.PositiveIntegerField(default=0)

    objects: ClassVar[Users] = Users()

    class Meta:
        ordering = ["username"]
        constraints = [
            models.CheckConstraint(name="user_has_a_known_role", condition=models.Q(role__in=Role.values)),
            models.UniqueConstraint(
                Lower("username"), name="username_in_any_case", violation_error_message="That username is taken."
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding:
            self.folded_name = fold_name(self.username)
        super().save(*args, **kwargs)

    def get_session_auth_hash(self) -> str:
        """A session ends when this changes, so one from before a deactivation never works again."""
        by_password = super().get_session_auth_hash()
        return f"{by_password}-{self.deactivations}" if self.deactivations else by_password

    @property
    def standing(self) -> str:
        """What an admin's form was drawn from. If it has changed since, the form is stale."""
        return f"{self.role} {self.is_active} {self.deactivations}"

    def has_role(self, *roles: str) -> bool:
        """An admin may do whatever any role may."""
        return self.is_active and self.role in (*roles, Role.ADMIN)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)

    @property
    def can_audit(self) -> bool:
        return self.has_role(Role.AUDITOR)


class ApiToken(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=16)  # The token's first characters, by which its owner can tell it.
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.hint}…)"


class Action(models.TextChoices):
    VIEW = "view"
    SEARCH = "search"
    CHANGE = "change"
    IMPORT = "import"
    EXPORT = "export"
    DELETE = "delete"
    MODEL_DOWNLOAD = "model_download", "Model download"
    MODEL_CHANGE = "model_change", "Model change"
    ACCOUNT = "account"
    SIGN_IN = "sign_in", "Sign-in"
    SIGN_IN_FAILED = "sign_in_failed", "Failed sign-in"
    SIGN_OUT = "sign_out", "Sign-out"
    DENIED = "denied"


class AccessRecord(models.Model):
    """One line of the access log. Triggers in the database refuse to change or delete it."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    username = models.CharField(max_length=150, blank=True, db_index=True)  # Empty for a command or a job.
    action = models.CharField(max_length=20, choices=Action)
    target = models.CharField(max_length=300, blank=True, db_index=True)
    detail = models.CharField(max_length=500, blank=True)
    address = models.CharField(max_length=45, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.username} {self.action} {self.target}"


class Disclosure(models.Model):
    """A chart that a line of the access log was about. An export has one for each chart in it. Append-only too."""

    record = models.ForeignKey(AccessRecord, models.DO_NOTHING, related_name="disclosures")
    chart = models.CharField(max_length=200, blank=True, db_index=True)
    patient = models.CharField(max_length=32, blank=True, db_index=True)  # A digest of the patient's id.

    def __str__(self) -> str:
        return f"disclosure {self.pk}"


class FormReceipt(models.Model):
    """A form that has been sent, and the answer to give if it comes again. `status` is null until there is one."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.PositiveSmallIntegerField(null=True)
    location = models.TextField(blank=True)
    page = models.TextField(blank=True)  # With a blank where its secret goes.
    secret_length = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"form sent at {self.at}"
