"""API tokens. Only a hash is stored, so a token can be shown just once."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, ApiToken, Role, User
from coding_app.accounts.roles import require_role
from coding_app.common.errors import InputError

PREFIX = "hslda_"  # Lets secret scanners recognise a leaked token.
RANDOM_CHARACTERS = 43
LAST_USE_PRECISION = timedelta(minutes=1)


def _digest(secret: str) -> str:
    # A token has about 250 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def create_token(*, actor: User | None, owner: User, name: str, random_part: str = "") -> str:
    if actor != owner:
        require_role(actor, Role.ADMIN)
    if not User.objects.select_for_update(no_key=True).get(pk=owner.pk).is_active:
        raise InputError(f"{owner.username} is deactivated.")
    secret = PREFIX + (random_part or secrets.token_urlsafe(32))
    token = ApiToken.objects.create(user=owner, name=name[:100], digest=_digest(secret), hint=secret[: len(PREFIX) + 4])
    record_access(user=actor, action=Action.ACCOUNT, target=f"user {owner}", detail=f"token {token.pk} created")
    return secret


@transaction.atomic
def revoke_token(*, actor: User | None, token: ApiToken) -> None:
    if actor != token.user:
        require_role(actor, Role.ADMIN)
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record_access(
            user=actor, action=Action.ACCOUNT, target=f"user {token.user}", detail=f"token {token.pk} revoked"
        )


def user_for_token(secret: str) -> User | None:
    """The owner of a live token, or None."""
    live = ApiToken.objects.filter(digest=_digest(secret), revoked_at=None, user__is_active=True)
    token = live.select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user
