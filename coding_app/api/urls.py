"""Version 1 of the API. A token is the only way in, so a browser's session counts for nothing here."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path, re_path, register_converter
from django.urls.converters import PathConverter
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger
from ninja.parser import Parser
from ninja.security import HttpBearer

from coding_app.accounts.models import User
from coding_app.accounts.tokens import user_for_token
from coding_app.api import bulk, charts, decisions, errors, queue, reference
from coding_app.formats import limits

View = Callable[..., HttpResponseBase]


class AnythingConverter(PathConverter):
    regex = r"[\s\S]+"  # Django's own `path` stops at a line break.


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := user_for_token(token.strip()):
            request.user = user
        return user


class BoundedParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        try:
            body = super().parse_body(request)
        except RecursionError:
            raise limits.too_deep() from None
        limits.check_json_nesting(body)
        return body


def _api_view(view: View) -> View:
    @wraps(view)
    def with_json_errors(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        if isinstance(response, HttpResponseNotAllowed):
            allowed, response = response["Allow"], errors.error_response(405, f"This route takes {response['Allow']}.")
            response["Allow"] = allowed
        return response

    return csrf_exempt(login_not_required(with_json_errors))


def _no_such_route(request: HttpRequest) -> HttpResponseBase:
    return errors.error_response(404, "There is no such route. The routes are listed at /api/v1/docs.")


register_converter(AnythingConverter, "anything")
api = NinjaAPI(
    title="HSLDA Coder",
    version="1",
    description="Make a token on your profile page, or with `hslda-coder create_token NAME`.",
    urls_namespace="api",
    auth=Token(),
    parser=BoundedParser(),
    docs=Swagger(settings={"validatorUrl": None, "syntaxHighlight": False}),  # Neither phones home nor styles inline.
)
for kind in errors.HANDLED:
    api.add_exception_handler(kind, errors.handle)
for module in (charts, decisions, queue, bulk, reference):
    api.add_router("", module.router)

_routes, _app_name, _namespace = api.urls
for _route in cast(list[URLPattern], _routes):
    _route.callback = _api_view(_no_such_route if _route.name == "api-root" else _route.callback)

urlpatterns = [
    path("v1/", (_routes, _app_name, _namespace)),
    re_path("", _api_view(_no_such_route), name="api-not-found"),
]
