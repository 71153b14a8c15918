"""Read any number of files of any kind as one set of charts."""

import errno
import io
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.files import Choices, ReaderContext, TableSummary, is_litter
from coding_app.formats.importing.joining import Joiner
from coding_app.formats.importing.reader_process import read_apart
from coding_app.formats.importing.spool import Spool
from coding_app.formats.importing.table import FORMATS
from coding_app.formats.importing.walking import Closed, Finding, Opened
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Identity, Level, Notice, Notify, Part, Place, Record
from coding_app.terminology import CodeSystem

_SHOWN_PER_LEVEL = {Level.SKIPPED: 50, Level.CODE_LEFT_OUT: 50, Level.WARNING: 10}


@contextmanager
def _needing_disk() -> Iterator[None]:
    """Callers know what to say about a full disk, but not that SQLite is used here."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
            raise
        raise OSError(errno.ENOSPC, "The temporary folder is full. Free some space, or set TMPDIR.") from None


def _position(stream: IO[bytes]) -> int:
    """The reader shares an open file's position with this process."""
    return os.lseek(stream.fileno(), 0, os.SEEK_CUR) if isinstance(stream, io.BufferedReader) else 0


class Reading:
    """Add every file, then take the records. Whatever is left out on the way goes to `notify`."""

    def __init__(
        self, system: CodeSystem, notify: Notify, choices: Choices | None = None, *, is_upload: bool = False
    ) -> None:
        """A single upload has tighter limits, since its request waits for it."""
        self._context = ReaderContext(system, notify, FORMATS, choices or Choices())
        self._spool = Spool()
        self._joiner = Joiner(self._spool, self._context)
        self._is_upload = is_upload

    def close(self) -> None:
        self._spool.close()

    def add(self, name: str, stream: IO[bytes], progress: Callable[[int], None] | None = None) -> set[Identity]:
        """Read one seekable file, telling `progress` the bytes read so far. A file that is refused adds nothing.

        Returns the charts and patients that the file speaks of, so that it can be erased with them.
        """

        def tick() -> None:
            if progress:
                progress(_position(stream))

        context, start = self._context, self._spool.count
        seconds = limits.UPLOAD_SECONDS if self._is_upload else None
        findings = read_apart(storable(name), stream, context, seconds, tick)
        try:
            with closing(findings), _needing_disk():
                return self._take(findings)
        except FormatError:
            self._spool.forget_after(start)
            raise

    def _take(self, findings: Iterable[Finding]) -> set[Identity]:
        mentioned: set[Identity] = set()
        opened_at = self._spool.count
        for number, finding in enumerate(findings):
            if self._is_upload and number > limits.UPLOAD_ROWS:
                raise LimitError("The upload's length", f"{limits.UPLOAD_ROWS:,} rows", "Use a bulk import.")
            match finding:
                case Part():
                    self._joiner.add(finding)
                case Notice():
                    self._context.notify(finding)
                case Opened():
                    opened_at = self._spool.count
                case Closed():
                    self._context.tables |= finding.tables
                    mentioned |= finding.mentioned
                    if not finding.is_whole:
                        self._spool.forget_after(opened_at)
        return mentioned - {Identity("", "")}

    @property
    def tables(self) -> list[TableSummary]:
        return list(self._context.tables.values())

    def tables_with_open_dates(self) -> list[TableSummary]:
        """Those whose dates could be day-first or month-first."""
        return [table for table in self.tables if table.ambiguous_date and not self._joiner.date_order(table.name)]

    def distinct_id(self, record: Record) -> str:
        """Where folders each have their own summary.pdf, the stem cannot serve as id, and the folder is added."""
        path = PurePosixPath(record.place.file)
        if self._joiner.stems[record.id] < 2 or record.id != path.stem:
            return record.id
        return "/".join(path.parts[-2:])[-limits.ID_CHARACTERS :]

    def chart_count(self) -> int:
        return self._spool.chart_count()

    def records(self) -> Iterator[Record]:
        for table in self.tables_with_open_dates():
            message = (
                f"Dates such as {table.ambiguous_date} could be day-first or month-first, so they are left empty. "
                "Write them as 2014-12-25, or choose the order in a bulk import."
            )
            self._context.report(Place(table.name), Level.SUMMARY, message)
        with _needing_disk():
            yield from self._joiner.records()


class _Warnings:
    """Passes on the first notices of each level and counts the rest, so that a large file does not flood the user."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._counts: Counter[Level] = Counter()
        self.reasons: list[str] = []

    def __call__(self, notice: Notice) -> None:
        self._counts[notice.level] += 1
        if self._counts[notice.level] <= _SHOWN_PER_LEVEL.get(notice.level, 200):
            self._warn(str(notice))
        if notice.level != Level.WARNING and len(self.reasons) < 3:
            self.reasons.append(str(notice))

    def finish(self) -> None:
        for level, count in self._counts.items():
            if (hidden := count - _SHOWN_PER_LEVEL.get(level, 200)) > 0:
                self._warn(f'{hidden:,} more notices of the kind "{level}" are not shown.')


def _read(
    files: Iterable[tuple[str, IO[bytes]]], system: CodeSystem, warn: Callable[[str], None], is_upload: bool = False
) -> Iterator[Record]:
    warnings = _Warnings(warn)
    with closing(Reading(system, warnings, is_upload=is_upload)) as reading:
        for name, stream in files:
            try:
                reading.add(name, stream)
            except FormatError as error:
                raise error.in_file(storable(name)) from None
        found = False
        for record in reading.records():
            found = True
            yield record
    warnings.finish()
    if not found:
        raise FormatError(
            " ".join(["No note was found.", *(warnings.reasons or ["Add the file that holds the notes."])])
        )


def expand_folders(paths: Iterable[str | Path]) -> Iterator[Path]:
    for path in map(Path, paths):
        if path.is_dir():
            yield from sorted(inner for inner in path.rglob("*") if inner.is_file() and not is_litter(inner.as_posix()))
        else:
            yield path


def open_files(paths: Iterable[str | Path]) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file, open and seekable until the next is asked for. A folder stands for the files in it."""
    for path in expand_folders(paths):
        try:
            stream = path.open("rb")
        except OSError as error:
            raise FormatError(f"{storable(str(path))}: The file cannot be opened: {error.strerror}.") from None
        with stream:
            yield path.as_posix(), stream if stream.seekable() else io.BytesIO(stream.read())


def read_files(paths: Iterable[str | Path], system: CodeSystem, *, warn: Callable[[str], None]) -> Iterator[Record]:
    """The charts in these files. A bad row is told to `warn`; an unusable file, or finding no note at all, raises."""
    return _read(open_files(paths), system, warn)


def read_upload(name: str, data: bytes, system: CodeSystem) -> tuple[list[Record], list[str]]:
    """The charts in one uploaded file, and the warnings about it."""
    if len(data) > limits.DOCUMENT_BYTES:
        raise LimitError("The upload's size", limits.megabytes(limits.DOCUMENT_BYTES), "Use a bulk import.")
    warnings: list[str] = []
    return list(_read([(name.replace("\\", "/"), io.BytesIO(data))], system, warnings.append, is_upload=True)), warnings
