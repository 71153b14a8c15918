"""The pages of models, topics and the corpus audit."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from coding_app.common.errors import InputError


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    """If a service refuses, the rest of the block is skipped and the next page says why."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
