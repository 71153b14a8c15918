"""The optional second step of signing in: a code from an authenticator app (RFC 6238)."""

import time

import pyotp
from django.db import transaction
from django.utils.crypto import constant_time_compare

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.accounts.services import record_account_change
from coding_app.common.errors import InputError

STEP_SECONDS = 30


def _step_of(secret: str, code: str) -> int | None:
    """The time step that the code belongs to. One step either way allows for a slow hand or a wrong clock."""
    now, generator = int(time.time()) // STEP_SECONDS, pyotp.HOTP(secret)
    code = "".join(code.split())
    return next((step for step in (now, now - 1, now + 1) if constant_time_compare(generator.at(step), code)), None)


def use_code(*, user: User, code: str) -> bool:
    """True if the code is right and has not been used before."""
    step = _step_of(user.totp_secret, code) if user.totp_secret else None
    return step is not None and bool(
        User.objects.filter(pk=user.pk, totp_last_step__lt=step).update(totp_last_step=step)
    )


@transaction.atomic
def enable(*, user: User, secret: str, code: str) -> None:
    step = _step_of(secret, code)
    if step is None:
        raise InputError("That code is not right. Check the phone's clock, and try the next one.")
    user.totp_secret, user.totp_last_step = secret, step
    user.save(update_fields=["totp_secret", "totp_last_step"])
    record_account_change(user, user, "two-step sign-in turned on")


@transaction.atomic
def disable(*, actor: User | None, user: User) -> None:
    if actor != user:
        require_role(actor, Role.ADMIN)
    user.totp_secret = ""
    user.save(update_fields=["totp_secret"])
    record_account_change(actor, user, "two-step sign-in turned off")
