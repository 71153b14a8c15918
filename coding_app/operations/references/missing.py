"""Which references this machine lacks, for the status page."""

from django.conf import settings

from coding_app.engine.signals import installed_encoder
from coding_app.operations.references.catalogue import BOOKS


def missing_references() -> list[str]:
    """Only the books of the installation's own code system count."""
    missing = [f"the {book.title}" for book in BOOKS if book.system == settings.CODE_SYSTEM and not book.path.is_file()]
    return missing if installed_encoder() else [*missing, "the sentence encoder"]
