"""What a model version needs besides its own file."""

from contextlib import suppress
from typing import BinaryIO, cast
from zipfile import BadZipFile

from django.core.files.storage import default_storage

from coding_app.engine.archive import read_header
from coding_app.engine.signals import EncoderId, MissingEncoderError
from coding_app.registry.models import ModelVersion


def require_references(version: ModelVersion) -> None:
    """Raises if this machine could not score with it. Only the file's header is read."""
    # A lost or damaged file is another fault, which whoever loads the model reports.
    with suppress(FileNotFoundError, BadZipFile), default_storage.open(version.file.name) as stream:
        if named := read_header(cast(BinaryIO, stream)).get("encoder"):
            EncoderId(**named).require()


def unmet_need(version: ModelVersion) -> str:
    """What is absent and what to do about it, or nothing."""
    try:
        require_references(version)
    except MissingEncoderError as error:
        return str(error)
    return ""
