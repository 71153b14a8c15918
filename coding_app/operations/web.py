"""A web process. `serve` starts it with the descriptor of a socket that is already listening."""

import os
import signal
import socket
import sys
import threading

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from coding_app.terminology import load_code_system
from coding_app.terminology.book import search_codes

THREADS = 8
LARGEST_REQUEST_BYTES = 16 * 2**30  # Above the readers' own limits, whose refusals are clearer.
LARGEST_REQUEST_IN_MEMORY_BYTES = 32 * 2**20  # On a full disk, waitress would just hang up on a larger one.


def _load_code_search() -> None:
    """The first search ever builds an index, which no coder should have to wait for."""
    search_codes(load_code_system(settings.CODE_SYSTEM), "fever")


def main(descriptor: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "coding_app.config.settings"
    application = get_wsgi_application()
    get_resolver().url_patterns  # noqa: B018 - import the views now, rather than in the first request
    threading.Thread(target=_load_code_search, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # waitress then lets the requests in hand finish.
    # Without a proxy, waitress drops these headers, so a caller cannot claim another address.
    proxy = {"trusted_proxy": "127.0.0.1", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    waitress.serve(
        application,
        sockets=[socket.socket(fileno=descriptor)],
        threads=THREADS,
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=LARGEST_REQUEST_BYTES,
        inbuf_overflow=LARGEST_REQUEST_IN_MEMORY_BYTES,
        ident="hslda-coder",
        **(proxy if settings.PUBLIC_URL else {}),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
