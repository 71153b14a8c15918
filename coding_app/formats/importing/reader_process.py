"""Files are read in a process of their own, which the kernel ends when a file has used up its processor time.

No parser, however it is stalled, can then hold up a worker or a web process, and stopping is a kill.
"""

import atexit
import io
import os
import resource
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import IO

import coding_app
from coding_app.common.errors import FormatError
from coding_app.formats import limits
from coding_app.formats.files import Choices, FileFormat, ReaderContext
from coding_app.formats.importing.walking import Finding, Opened, walk_file
from coding_app.formats.limits import LimitError
from coding_app.terminology import CodeSystem

TICK_SECONDS = 0.25
FINDINGS_AT_ONCE = 200
MOST_IDLE_READERS = 2
LARGEST_FILE_BEFORE_REUSE = 16 * limits.MEGABYTE  # After a larger one, a fresh reader gives the memory back.
ADVICE = "It may be damaged, or hold a great deal besides its text. Save it again in a plainer form, or in parts."


class ReaderCrash(Exception):
    """A fault of ours. Its message has the reader's stack, and nothing from the file, so it may be logged."""

    is_safe_to_log = True


@dataclass(frozen=True)
class _Request:
    name: str
    size: int
    seconds: int
    formats: Sequence[FileFormat]
    choices: Choices
    system: CodeSystem | None  # None if it is the last request's.
    content: bytes | None  # None if a descriptor follows.


class _Reader:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        self.system: CodeSystem | None = None
        root = str(Path(coding_app.__file__).parents[1])
        start = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve(int(sys.argv[2]))"
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", start, root, str(theirs.fileno())],
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # A library's complaint may quote the note.
            )

    def ask(self, name: str, stream: IO[bytes], size: int, context: ReaderContext, seconds: int) -> None:
        is_on_disk = isinstance(stream, io.BufferedReader)
        content = None if is_on_disk else stream.read()
        system = None if context.system is self.system else context.system
        self.connection.send(_Request(name, size, seconds, context.formats, context.choices, system, content))
        self.system = context.system
        if is_on_disk:
            send_handle(self.connection, stream.fileno(), self.process.pid)

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()


_idle: list[_Reader] = []


def _ready_reader() -> _Reader:
    with suppress(IndexError):
        while (reader := _idle.pop()).process.poll() is not None:
            reader.end()
        return reader
    return _Reader()


@atexit.register
def _end_idle_readers() -> None:
    while _idle:
        _idle.pop().end()


def read_apart(
    name: str,
    stream: IO[bytes],
    context: ReaderContext,
    most_seconds: int | None,
    tick: Callable[[], None],
) -> Generator[Finding, None, None]:
    """All that is found in a seekable file. `tick` is called several times a second, and may raise to stop the work."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    seconds = min(limits.reading_seconds(size), most_seconds or sys.maxsize)
    reader, inside = _ready_reader(), name
    reply: list[Finding] | Exception | None = []
    try:
        reader.ask(name, stream, size, context, seconds)
        while isinstance(reply, list):
            for finding in reply:
                inside = finding.name if isinstance(finding, Opened) else inside
                yield finding
            tick()
            reply = reader.connection.recv() if reader.connection.poll(TICK_SECONDS) else []
    except (EOFError, ConnectionError):
        if (status := reader.process.wait()) != -signal.SIGPROF:
            raise ReaderCrash(f"The reader ended with status {status}.") from None
        where = "" if name.startswith(inside) else f" (it ran out in {inside})"
        raise LimitError(f"The processor time to read it{where}", f"{seconds} seconds", ADVICE) from None
    finally:
        is_free = reply is None or isinstance(reply, FormatError)
        if is_free and size <= LARGEST_FILE_BEFORE_REUSE and len(_idle) < MOST_IDLE_READERS:
            _idle.append(reader)
        else:
            reader.end()
    if isinstance(reply, MemoryError):
        raise LimitError("The memory to read it", limits.megabytes(limits.reading_bytes(size)), ADVICE)
    if reply:
        raise reply


def serve(descriptor: int) -> None:
    """The reader's side. It answers each request with lists of findings, and then None or the error."""
    connection, system = Connection(descriptor), None
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold notes.
    with suppress(EOFError):
        while True:
            request: _Request = connection.recv()
            system = request.system or system
            assert system is not None
            with _stream_of(request, connection) as stream:
                outcome = _answer(request, stream, system, connection)
            connection.send(outcome)


def _stream_of(request: _Request, connection: Connection) -> IO[bytes]:
    return os.fdopen(recv_handle(connection), "rb") if request.content is None else io.BytesIO(request.content)


def _answer(request: _Request, stream: IO[bytes], system: CodeSystem, connection: Connection) -> Exception | None:
    findings: list[Finding] = []

    def tell(finding: Finding) -> None:
        findings.append(finding)
        if len(findings) >= FINDINGS_AT_ONCE or isinstance(finding, Opened):
            connection.send(findings)
            findings.clear()

    _set_budget(request)
    try:
        stream.seek(0)
        walk_file(request.name, stream, request.size, system, request.formats, request.choices, tell)
    except (FormatError, OSError, MemoryError) as error:
        return error
    except Exception as error:
        frames = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
        return ReaderCrash(f"{type(error).__name__} at {', '.join(reversed(frames))}")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        connection.send(findings)
    return None


def _set_budget(request: _Request) -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # Which ends the process, even in the middle of a loop in C.
    signal.setitimer(signal.ITIMER_PROF, request.seconds)
    if sys.platform == "linux":  # Elsewhere the kernel does not enforce it.
        _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
        wanted = limits.reading_bytes(request.size)
        resource.setrlimit(
            resource.RLIMIT_AS, (wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling), ceiling)
        )
