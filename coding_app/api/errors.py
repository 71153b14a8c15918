"""One shape for every error. None repeats a value that the caller sent, since that may be a note."""

from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja.errors import AuthenticationError, HttpError, ValidationError
from pydantic import BaseModel

from coding_app.charts.errors import Conflict
from coding_app.common.errors import InputError, TooLarge
from coding_app.formats.limits import megabytes

_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "invalid",
}
# Any other exception reaches the site's own handler, which answers 500, 503 or 507 in the same shape.
ERRORS = frozenset([*_CODES, 500, 503, 507])
HANDLED = (
    AuthenticationError,
    ValidationError,
    HttpError,
    SuspiciousOperation,
    MultiPartParserError,
    Http404,
    PermissionDenied,
    InputError,
)


class Problem(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Problem


def error_response(status: int, message: str) -> JsonResponse:
    response = JsonResponse({"error": {"code": _CODES[status], "message": message}}, status=status)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def handle(request: HttpRequest, error: object) -> JsonResponse:
    match error:
        case AuthenticationError():
            return error_response(401, 'Send a valid token in the header "Authorization: Bearer TOKEN".')
        case ValidationError():
            has_too_many = any(problem["type"] == "too_long" for problem in error.errors)
            return error_response(413 if has_too_many else 422, " ".join(map(_describe, error.errors[:20])))
        case RequestDataTooBig():
            limit = megabytes(settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0)
            return error_response(413, f"The request's size is over the limit of {limit}.")
        case HttpError(__cause__=TooLarge() as refusal):
            return error_response(413, str(refusal))
        case HttpError():
            return error_response(400, "The request's body cannot be parsed. Send JSON, in UTF-8.")
        case SuspiciousOperation() | MultiPartParserError():
            limit = f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES:,}"
            return error_response(400, f"The request is malformed, or has more than {limit} files.")
    statuses = ((Http404, 404), (PermissionDenied, 403), (Conflict, 409), (TooLarge, 413), (InputError, 422))
    return error_response(next(status for kind, status in statuses if isinstance(error, kind)), str(error))


def _describe(problem: dict[str, Any]) -> str:
    field = ".".join(str(step) for step in problem["loc"] if step not in ("body", "query", "form")) or "body"
    if problem["type"] == "union_tag_invalid":  # Pydantic's own message quotes the value.
        return "action: It is not one of those listed."
    return f"{field}: {problem['msg'].removeprefix('Value error, ')}."
