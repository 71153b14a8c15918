"""Writes sign-ins to the access log, by whichever route they come."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from coding_app.accounts.access_log import record_access
from coding_app.accounts.middleware import VOUCHED_FOR
from coding_app.accounts.models import Action, User


@receiver(user_logged_in)
def _signed_in(user: User, request: HttpRequest, **_: Any) -> None:
    request.session.pop(VOUCHED_FOR, None)  # A sign-in by password needs no proxy to vouch for it.
    record_access(user=user, action=Action.SIGN_IN)


@receiver(user_logged_out)
def _signed_out(user: User | None, **_: Any) -> None:
    if user:
        record_access(user=user, action=Action.SIGN_OUT)


@receiver(user_login_failed)
def _failed(credentials: dict[str, Any], **_: Any) -> None:
    # An unknown name is not kept: it is often a password typed in the wrong box.
    user = User.objects.named(credentials.get("username") or "")
    record_access(user=user, action=Action.SIGN_IN_FAILED, detail="" if user else "unknown username")
