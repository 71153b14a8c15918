"""What holds for every request, so that no view can forget it."""

import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import MiddlewareNotUsed, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import constant_time_compare

from coding_app.accounts.access_log import client_address, record_access
from coding_app.accounts.models import Action, User

Handler = Callable[[HttpRequest], HttpResponseBase]
SSO_SECRET_HEADER = "X-Coder-SSO-Secret"
VOUCHED_FOR = "signed_in_by_proxy"
ACTIVITY_PRECISION_SECONDS = 20
OPEN_BEFORE_PASSWORD_CHANGE = {"accounts:password", "accounts:logout"}


def never_cache(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def remember_address(get_response: Handler) -> Handler:
    """Lets services write the caller's address to the access log without knowing of requests."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        previous = client_address.set(request.META.get("REMOTE_ADDR", ""))
        try:
            return get_response(request)
        finally:
            client_address.reset(previous)

    return middleware


def _is_from_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate"


class SignInRequired(LoginRequiredMiddleware):
    """Every view needs a signed-in user unless it is marked `login_not_required`."""

    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if not getattr(view_func, "login_required", True):
            return None
        if not isinstance(request.user, User):
            if _is_from_script(request):  # A script would follow a redirect and take the sign-in page for success.
                return HttpResponse("Your sign-in has expired.", status=401, content_type="text/plain")
            return self.handle_no_permission(request, view_func)
        # Saving the session postpones the idle sign-out. A page that polls by itself is not activity.
        polling = request.method == "GET" and _is_from_script(request)
        if not polling and time.time() - request.session.get("active_at", 0) > ACTIVITY_PRECISION_SECONDS:
            request.session["active_at"] = time.time()
        view_name = request.resolver_match.view_name if request.resolver_match else ""
        if request.user.must_change_password and view_name not in OPEN_BEFORE_PASSWORD_CHANGE:
            return redirect("accounts:password")
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> None:
        if isinstance(exception, PermissionDenied) and isinstance(request.user, User):
            record_access(user=request.user, action=Action.DENIED, target=request.path, detail=request.method or "")


def single_sign_on(get_response: Handler) -> Handler:
    """Signs in the existing user whom the proxy names. The secret shows that the header is the proxy's own."""
    if not settings.SSO_HEADER:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith("/api/"):  # The proxy does not authenticate these: only a token does.
            _follow_the_proxy(request)
        return get_response(request)

    return middleware


def _follow_the_proxy(request: HttpRequest) -> None:
    # WSGI hands over a header's bytes as Latin-1, and proxies write names in UTF-8.
    name = request.headers.get(settings.SSO_HEADER, "").encode("latin-1", "replace").decode(errors="replace")
    if not (name and constant_time_compare(request.headers.get(SSO_SECRET_HEADER, ""), settings.SSO_SECRET)):
        if request.session.get(VOUCHED_FOR):  # Such a session lasts only while the proxy vouches for it.
            request.user = AnonymousUser()
        return
    user = User.objects.named(name)
    if user == request.user:
        return
    auth.logout(request)
    if user is None or not user.is_active:
        record_access(user=None, action=Action.SIGN_IN_FAILED, target=f"user {name}", detail="single sign-on")
        raise PermissionDenied("You have no account here. Ask an admin for one.")
    auth.login(request, user, backend=settings.PASSWORD_BACKEND)
    request.session[VOUCHED_FOR] = True
