"""Installing every reference that can be had."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.conf import settings

from coding_app.common.errors import InputError
from coding_app.operations.references import catalogue
from coding_app.operations.references.books import Publisher, copy_book
from coding_app.operations.references.encoders import fetch_encoder

ENCODER = "Sentence encoder"


def fetch_references(*, folder: Path | None, report: Callable[[str], object]) -> None:
    """With a folder, no publisher is asked. Every part is tried, and then any failures are raised, as one line."""
    publisher = Publisher(catalogue.PUBLISHER)
    parts = {
        book.title: partial(_from_folder, book, folder) if folder else partial(publisher.fetch, book)
        for book in catalogue.BOOKS
    }
    parts[ENCODER] = partial(fetch_encoder, settings.ENCODER, folder if folder and folder.is_dir() else None)

    failures: dict[str, list[str]] = {}  # By their cause.
    for title, install in parts.items():
        try:
            outcome = install()
        except InputError as error:
            failures.setdefault(str(error), []).append(title)
        except OSError as error:
            failures.setdefault(error.strerror or str(error), []).append(title)
        else:
            report(f"{title}: {outcome}")
    if failures:
        causes = "; ".join(f"{', '.join(titles)} ({cause})" for cause, titles in failures.items())
        raise InputError(f"Not installed: {causes}. HSLDA Coder runs without them, less accurately.")


def _from_folder(book: catalogue.Book, folder: Path) -> str:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return copy_book(book, folder)
