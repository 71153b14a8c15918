import logging
import time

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
