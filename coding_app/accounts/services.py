"""Managing users."""

import itertools

from axes.utils import reset as reset_lockout
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import get_random_string

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.errors import InputError

UNAMBIGUOUS_CHARACTERS = "abcdefghjkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"


def random_password() -> str:
    return get_random_string(18, UNAMBIGUOUS_CHARACTERS)


def find_user(username: str) -> User:
    try:
        return User.objects.get(username__iexact=username)
    except User.DoesNotExist:
        raise InputError(f"There is no user named {username}.") from None


def record_account_change(actor: User | None, user: User, detail: str) -> None:
    record_access(user=actor, action=Action.ACCOUNT, target=f"user {user}", detail=detail)


@transaction.atomic
def create_user(*, actor: User | None, username: str, role: str, password: str | None) -> User:
    """With no password, the user can only use tokens or single sign-on. One that an admin chose must be changed."""
    require_role(actor, Role.ADMIN)
    user = User(username=User.normalize_username(username), role=role, must_change_password=bool(actor and password))
    user.set_password(password)
    try:
        if password is not None:
            validate_password(password, user)
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    user.save()
    record_account_change(actor, user, f"created as {role}")
    return user


def create_first_admin() -> tuple[str, str] | None:
    """If no admin could sign in, make one and return the name and password."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if any(admin.has_usable_password() or settings.SSO_HEADER for admin in admins):
        return None
    names = itertools.chain(["admin"], (f"admin{number}" for number in itertools.count(2)))
    name = next(name for name in names if not User.objects.filter(username__iexact=name).exists())
    password = random_password()
    create_user(actor=None, username=name, role=Role.ADMIN, password=password)
    return name, password


@transaction.atomic
def update_user(*, actor: User | None, user: User, role: str, is_active: bool) -> None:
    """Deactivating a user ends their sessions and stops their tokens."""
    require_role(actor, Role.ADMIN)
    # Locked, or two admins could each remove the other at the same moment.
    admins = list(User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True).order_by("pk"))
    if admins == [user] and not (role == Role.ADMIN and is_active):
        raise InputError("This is the only admin. Make another user an admin first.")
    user.role, user.is_active = role, is_active
    user.save(update_fields=["role", "is_active"])
    record_account_change(actor, user, f"set to {role}, {'active' if is_active else 'deactivated'}")


@transaction.atomic
def reset_password(*, actor: User | None, user: User) -> str:
    """Returns a temporary password. The user's sessions end, and any lockout is lifted."""
    require_role(actor, Role.ADMIN)
    password = random_password()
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
