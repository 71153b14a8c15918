"""The processes that `serve` runs: the broker, the workers and the web server."""

import errno
import os
import site
import socket
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from coding_app.common.errors import InputError
from coding_app.config.environment import make_private
from coding_app.jobs.broker import waiting_messages
from coding_app.jobs.models import Queue
from coding_app.jobs.sweeper import bury_worker
from coding_app.jobs.worker import ONE_THREAD, worker_command, worker_environment, worker_name
from coding_app.operations import supervisor
from coding_app.operations.supervisor import Child

SECONDS_FOR_REDIS_TO_START = 60
SHARED_MEMORY = Path("/dev/shm")


def listen(port: int) -> socket.socket:
    """`serve` holds the socket itself, so that requests wait, rather than fail, while a web process restarts."""
    try:
        return socket.create_server(("127.0.0.1", port), backlog=1024)
    except OSError as error:
        cause = (
            "is already in use"
            if error.errno == errno.EADDRINUSE
            else f"cannot be used ({os.strerror(error.errno or 0)})"
        )
        raise InputError(f"Port {port} {cause}. Choose another with --port.") from None


def prepare_environment() -> None:
    """Children import this very package, and keep their temporary files, which may hold notes, in the data folder."""
    os.environ["TMPDIR"] = str(settings.SCRATCH_DIR)
    if str(root := settings.PACKAGE_DIR.parent) not in site.getsitepackages():
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(root), os.environ.get("PYTHONPATH")]))


@contextmanager
def shared_metrics() -> Iterator[None]:
    """The web processes map these files into memory, which on a full disk would crash them. So they go in RAM."""
    parent = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else settings.SCRATCH_DIR
    with tempfile.TemporaryDirectory(prefix="hslda-coder-metrics-", dir=parent) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def _start_redis(path: Path, cleanup: ExitStack) -> Child:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if make_private(path.parent).stat().st_uid != os.geteuid() and path.parent != settings.DATA_DIR:
        raise InputError(f"{path.parent} belongs to another user. Remove it, or set CODER_BROKER=embedded.")
    # Nothing is saved to disk: the jobs are in the database, and lost messages are sent again.
    options = [
        "--port",
        "0",
        "--unixsocket",
        str(path),
        "--unixsocketperm",
        "700",
        "--save",
        "",
        "--dir",
        str(path.parent),
    ]
    redis = Child("Redis server", ["redis-server", *options])
    cleanup.callback(supervisor.stop, [redis])
    redis.start()
    deadline = time.monotonic() + SECONDS_FOR_REDIS_TO_START
    while waiting_messages(Queue.SCORING) is None:
        if time.monotonic() > deadline or (redis.process and redis.process.poll() is not None):
            raise InputError("redis-server did not start. Set CODER_BROKER=embedded to run without it.")
        time.sleep(0.05)
    return redis


@contextmanager
def broker() -> Iterator[list[Child]]:
    """Readies the broker, unless it is the operator's own. Yields any process that this took."""
    with ExitStack() as cleanup:
        if settings.BROKER.socket or settings.BROKER.file:
            try:
                cleanup.enter_context(FileLock(settings.DATA_DIR / "serve.lock", timeout=1))
            except Timeout:
                raise InputError(f"A server is already running on {settings.DATA_DIR}.") from None
        if settings.BROKER.file:
            with closing(sqlite3.connect(settings.BROKER.file, timeout=30)) as database:
                database.execute("PRAGMA journal_mode=WAL")
            for queue in Queue:  # Creates the tables and queues before the workers can race to.
                waiting_messages(queue)
        yield [_start_redis(settings.BROKER.socket, cleanup)] if settings.BROKER.socket else []


def _bury(pid: int) -> None:
    try:
        bury_worker(worker_name(pid))
    finally:
        connection.close()


def workers(scoring: int) -> list[Child]:
    queues = [*[Queue.SCORING] * scoring, Queue.TRAINING, Queue.IMPORTS] if scoring else []
    return [
        Child(f"{queue} worker", worker_command([queue]), worker_environment([queue]), on_exit=_bury)
        for queue in queues
    ]


def web_processes(count: int, listener: socket.socket) -> list[Child]:
    command = [sys.executable, "-P", "-m", "coding_app.operations.web", str(listener.fileno())]
    return [
        Child("web server", command, {**ONE_THREAD, **os.environ}, inherits=[listener.fileno()]) for _ in range(count)
    ]
