"""Role checks. Services call `require_role`; a view that only reads uses `role_required`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from coding_app.accounts.models import Role, User

View = Callable[..., HttpResponseBase]


def require_role(user: User | AnonymousUser | None, *roles: Role) -> None:
    """Admins always pass. So does None, which stands for the operator at a terminal or a background job."""
    if user is not None and not (isinstance(user, User) and user.has_role(*roles)):
        raise PermissionDenied(f"This needs the role {' or '.join(roles)}.")


def role_required(*roles: Role) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            require_role(request.user, *roles)
            return view(request, *args, **kwargs)

        return checked

    return decorate


def current_user(request: HttpRequest) -> User:
    """`request.user`, known to be signed in."""
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user
