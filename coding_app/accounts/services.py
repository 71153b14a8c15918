"""Managing users."""

import itertools
from typing import Any

from axes.utils import reset as reset_lockout
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import get_random_string

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.accounts.signals import user_deactivated
from coding_app.common.errors import InputError

UNAMBIGUOUS_CHARACTERS = "abcdefghjkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"
PASSWORD_LENGTH = 18
NAME_TAKEN = "That username is taken: it already exists, perhaps in another letter case."


def random_password() -> str:
    return get_random_string(PASSWORD_LENGTH, UNAMBIGUOUS_CHARACTERS)


def find_user(username: str) -> User:
    if user := User.objects.named(username):
        return user
    raise InputError(f"There is no user named {username}.")


def lockout_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Failed sign-ins count against the account, however its name was typed."""
    typed = (credentials or request.POST).get("username") or ""
    user = User.objects.named(typed)
    return user.username if user else typed


def record_account_change(actor: User | None, user: User, detail: str) -> None:
    record_access(user=actor, action=Action.ACCOUNT, target=f"user {user}", detail=detail)


@transaction.atomic
def create_user(*, actor: User | None, username: str, role: str, password: str | None) -> User:
    """With no password, the user can only use tokens or single sign-on. One that an admin chose must be changed."""
    require_role(actor, Role.ADMIN)
    user = User(username=User.normalize_username(username), role=role, must_change_password=bool(actor and password))
    if User.objects.named(user.username):
        raise InputError(NAME_TAKEN)
    user.set_password(password)
    try:
        if password is not None:
            validate_password(password, user)
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    try:
        user.save()
    except IntegrityError:  # Another admin took the name just now.
        raise InputError(NAME_TAKEN) from None
    record_account_change(actor, user, f"created as {role}")
    return user


def create_first_admin() -> tuple[str, str] | None:
    """If no admin could sign in, make one and return the name and password."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if any(admin.has_usable_password() or settings.SSO_HEADER for admin in admins):
        return None
    names = itertools.chain(["admin"], (f"admin{number}" for number in itertools.count(2)))
    name = next(name for name in names if not User.objects.named(name))
    password = random_password()
    create_user(actor=None, username=name, role=Role.ADMIN, password=password)
    return name, password


@transaction.atomic
def update_user(*, actor: User | None, user: User, role: str, is_active: bool, standing: str = "") -> None:
    """`standing` is the user's as the caller last saw it. If it has changed since, nothing is saved."""
    require_role(actor, Role.ADMIN)
    # Locked, or two admins could each remove the other at the same moment.
    locked = User.objects.select_for_update(no_key=True)
    admins = list(locked.filter(role=Role.ADMIN, is_active=True).order_by("pk"))
    user.refresh_from_db(from_queryset=locked)
    if standing and standing != user.standing:
        raise InputError(f"{user} was changed after this form was opened, so nothing was saved. It now shows what is.")
    if admins == [user] and not (role == Role.ADMIN and is_active):
        raise InputError("This is the only admin. Make another user an admin first.")
    is_leaving = user.is_active and not is_active
    user.role, user.is_active = role, is_active
    user.save(update_fields=["role", "is_active"])
    record_account_change(actor, user, f"set to {role}, {'active' if is_active else 'deactivated'}")
    if is_leaving:
        _end_access(actor, user)


def _end_access(actor: User | None, user: User) -> None:
    """For good: reactivating the user brings back no session and no token."""
    user.deactivations += 1
    user.save(update_fields=["deactivations"])
    user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    user_deactivated.send(sender=User, user=user, actor=actor)


@transaction.atomic
def reset_password(*, actor: User | None, user: User, password: str = "") -> str:
    """Returns the temporary password. The user's sessions end, and any lockout is lifted."""
    require_role(actor, Role.ADMIN)
    password = password or random_password()
    user.set_password(password)
    user.must_change_password = True
    user.save(update_fields=["password", "must_change_password"])
    reset_lockout(username=user.username)
    record_account_change(actor, user, "password reset")
    return password


@transaction.atomic
def change_password(*, user: User, password: str) -> None:
    user.set_password(password)
    user.must_change_password = False
    user.save(update_fields=["password", "must_change_password"])
    record_account_change(user, user, "password changed")


@transaction.atomic
def unlock(*, actor: User | None, user: User) -> None:
    require_role(actor, Role.ADMIN)
    reset_lockout(username=user.username)
    record_account_change(actor, user, "unlocked")
