"""The response to an exception that nothing caught, whether in a view or in a middleware."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from coding_app.jobs.disk import DISK_FULL, is_disk_full

DATABASE_DOWN = "The database is not answering, so nothing was saved. Try again in a moment."
UNEXPECTED = "The fault is in the server's log. Your earlier work is saved."


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if is_disk_full(error):
        status, code, heading, message = 507, "disk_full", "The disk is full", DISK_FULL
    elif isinstance(error, OperationalError | InterfaceError):
        status, code, heading, message = 503, "database_unavailable", "The database is unavailable", DATABASE_DOWN
    else:
        status, code, heading, message = 500, "server_error", "Something went wrong", UNEXPECTED
    if request.path.startswith("/api/"):
        return JsonResponse({"error": {"code": code, "message": message}}, status=status)
    # Rendered without the request, since looking up its user would need the database.
    page = render_to_string("operations/error.html", {"heading": heading, "explanation": message})
    return HttpResponse(page, status=status)
