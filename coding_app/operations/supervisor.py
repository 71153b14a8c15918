"""Keeps a few child processes running, and stops them all together."""

import ctypes
import logging
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

logger = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1
SECONDS_TO_STOP = 4
SECONDS_TO_COUNT_AS_STARTED = 10
LONGEST_RESTART_DELAY = 10


def _die_with_parent() -> None:
    """Even SIGKILL to the supervisor then leaves no orphan holding the port."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@dataclass
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = None
    inherits: Sequence[int] = ()
    on_exit: Callable[[int], None] | None = None  # Given the process id.
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    started_at: float = field(default=0, init=False)
    restart_at: float = field(default=0, init=False)
    quick_deaths: int = field(default=0, init=False)

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=self.inherits,
            start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops the children in order.
            preexec_fn=_die_with_parent,
        )

    def restart_if_dead(self) -> None:
        now = time.monotonic()
        if self.process and self.process.poll() is not None:
            logger.warning("The %s ended with status %d, and will be restarted.", self.name, self.process.returncode)
            self.quick_deaths = self.quick_deaths + 1 if now - self.started_at < SECONDS_TO_COUNT_AS_STARTED else 0
            self.restart_at = now + min(self.quick_deaths**2 / 4, LONGEST_RESTART_DELAY)
            self.forget_process()
        if self.process is None and now >= self.restart_at:
            self.start()

    def forget_process(self) -> None:
        process, self.process = self.process, None
        if process and self.on_exit:
            try:
                self.on_exit(process.pid)
            except Exception:
                logger.exception("Could not clear up after the %s.", self.name)


def stop(children: Sequence[Child]) -> None:
    """Ask politely, and then insist. All state is in the database, so nothing is lost either way."""
    processes = [child.process for child in children if child.process]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + SECONDS_TO_STOP
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
    for child in children:
        child.forget_process()
