from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    CODER = "coder"
    AUDITOR = "auditor"
    ADMIN = "admin"


class User(AbstractUser):
    """Users are deactivated and never deleted, so that history keeps its names."""

    role = models.CharField(max_length=10, choices=Role, default=Role.CODER)
    must_change_password = models.BooleanField(default=False)
    totp_secret = models.CharField(max_length=64, blank=True)
    totp_last_step = models.BigIntegerField(default=0)  # A code works once.

    class Meta:
        ordering = ["username"]
        constraints = [
            models.CheckConstraint(name="user_has_a_known_role", condition=models.Q(role__in=Role.values)),
            models.UniqueConstraint(
                Lower("username"), name="username_in_any_case", violation_error_message="That username is taken."
            ),
        ]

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
