"""Storage for uploads and models."""

from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.utils.crypto import get_random_string
from filelock import BaseFileLock, FileLock

from coding_app.common.paths import replacing


class AtomicStorage(FileSystemStorage):
    """Files appear whole or not at all, and never change afterwards, which is what lets a backup copy them live."""

    def deletion_lock(self) -> BaseFileLock:
        """No file is deleted while this is held."""
        return FileLock(Path(self.location).with_name("files.lock"))

    def delete(self, name: str) -> None:
        with self.deletion_lock():
            super().delete(name)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        # A rename overwrites, so two writers must not be able to settle on one free name.
        path = Path(name)
        return super().get_available_name(str(path.with_stem(f"{path.stem}-{get_random_string(10)}")), max_length)

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as stream:
            for chunk in content.chunks():
                stream.write(chunk.encode() if isinstance(chunk, str) else chunk)
        return name
