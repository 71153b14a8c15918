import logging
import time
from contextlib import suppress

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from coding_app.accounts.middleware import Handler
from coding_app.operations.metrics import REQUEST_SECONDS

logger = logging.getLogger(__name__)


def measure(get_response: Handler) -> Handler:
    """Times and logs each request by its route's pattern, which unlike its address holds no chart id."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - started
        route = f"/{request.resolver_match.route}" if request.resolver_match else "unmatched"
        REQUEST_SECONDS.labels(route=route, status=response.status_code).observe(seconds)
        fields = {
            "method": request.method,
            "route": route,
            "status": response.status_code,
            "seconds": round(seconds, 4),
        }
        logger.info("request", extra={"fields": fields})
        return response

    return middleware


def free_failed_uploads(get_response: Handler) -> Handler:
    """Django leaves open the file that an upload broke off in. If a full disk was the cause, that keeps it full."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if response.status_code >= 400:
            for handler in request.upload_handlers:
                if file := getattr(handler, "file", None):
                    with suppress(OSError):  # Closing writes once more, and fails as before, but frees the file.
                        file.close()
        return response

    return middleware
