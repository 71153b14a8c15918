"""Open gzip and ZIP files, within the limits, down to the files inside. Nothing is unpacked under its own name."""

import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.limits import LimitError

_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
_OFFICE_MARKERS = {"[Content_Types].xml", "META-INF/manifest.xml"}


class ArchiveLimitError(LimitError):
    """Refuses the whole archive, where other errors refuse only the file inside it."""


def is_litter(name: str) -> bool:
    """What file managers and office programs leave beside the user's files."""
    return any(part in _LITTER or part.startswith(("._", "~$")) for part in PurePosixPath(name).parts)


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise FormatError("The compressed file is damaged or cut short. Copy or export it again.") from None


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except (ValueError, OSError) as error:
        raise zipfile.BadZipFile from error


class Unpacker:
    """Walks one file that the user gave. All that it expands to, at any depth, counts against one allowance."""

    def __init__(
        self, size: int, read: Callable[[str, IO[bytes]], None], refuse: Callable[[str, FormatError], None]
    ) -> None:
        self._bytes_left = limits.EXPANSION_FLOOR_BYTES + limits.EXPANSION_RATIO * size
        self._files_left = limits.ARCHIVE_FILES
        self._read = read
        self._refuse = refuse

    def walk(self, name: str, stream: IO[bytes], depth: int = 0) -> None:
        with reporting_damage():
            magic = stream.read(4)
            stream.seek(0)
            if magic.startswith(b"\x1f\x8b"):
                self._check_depth(depth)
                with io.BufferedReader(_Metered(gzip.GzipFile(fileobj=stream, mode="rb"), self._spend)) as inner:
                    self.walk(name[:-3] if name.lower().endswith(".gz") else name, inner, depth + 1)
            elif magic not in (b"PK\x03\x04", b"PK\x05\x06"):
                self._read(name, stream)
            elif depth == 0:
                self._walk_zip(name, stream, depth)
            else:
                # A ZIP is read by seeking, which a compressed stream can only do by starting again.
                with tempfile.SpooledTemporaryFile(16 * limits.MEGABYTE) as copy:
                    shutil.copyfileobj(stream, copy)
                    self._walk_zip(name, copy, depth)

    def _walk_zip(self, name: str, stream: IO[bytes], depth: int) -> None:
        archive = open_zip(stream)
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        self._spend(sum(member.file_size for member in members))
        if _OFFICE_MARKERS.intersection(archive.namelist()):
            stream.seek(0)
            self._read(name, stream)
            return
        self._check_depth(depth)
        self._files_left -= len(members)
        if self._files_left < 0:
            raise ArchiveLimitError("The number of files in the archive", f"{limits.ARCHIVE_FILES:,}")
        members = [member for member in members if not is_litter(member.filename)]
        if not members:
            raise FormatError("The ZIP archive is empty.")
        for member in members:
            inner_name = f"{name}/{storable(member.filename)}".replace("\\", "/")
            try:
                with reporting_damage(), _open_member(archive, member) as inner:
                    self.walk(inner_name, inner, depth + 1)
            except ArchiveLimitError:
                raise
            except FormatError as error:
                self._refuse(inner_name, error)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            limit = f"{limits.EXPANSION_RATIO} times its size plus {limits.megabytes(limits.EXPANSION_FLOOR_BYTES)}"
            raise ArchiveLimitError("The archive's expansion", limit, "Unpack it first.")

    @staticmethod
    def _check_depth(depth: int) -> None:
        if depth >= limits.ARCHIVE_NESTING:
            raise ArchiveLimitError("The nesting of archives", f"{limits.ARCHIVE_NESTING} levels", "Unpack it first.")


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise FormatError("The ZIP archive is encrypted. Unpack it with its password first.")
    try:
        return archive.open(member)
    except (ValueError, OSError) as error:
        raise zipfile.BadZipFile from error


class _Metered(io.RawIOBase):
    """Charges for each byte once, as gzip does not declare its size."""

    def __init__(self, source: gzip.GzipFile, spend: Callable[[int], None]) -> None:
        self._source = source
        self._spend = spend
        self._paid = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._source.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._source.readinto(buffer)
        reached = max(self._paid, self._source.tell())
        self._spend(reached - self._paid)
        self._paid = reached
        return count
