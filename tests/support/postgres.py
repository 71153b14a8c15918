"""A throwaway PostgreSQL server, reached by a unix socket in its own folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote


def find_postgres():
    """The folder of the server's programs, or None. Debian keeps them off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def run(self, program, *arguments):
        owner = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        command = [find_postgres() / program, *arguments]
        subprocess.run(command, user=owner, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def create_database(self):
        """Returns the URL of a new, empty database."""
        name = f"coder{next(self._numbers)}"
        self.run("createdb", "--host", self.folder, "--username", "coder", name)
        return f"postgresql://coder@{quote(str(self.folder), safe='')}/{name}"


@contextmanager
def private_postgres(*, durable=False):
    """Tests need not wait for the disk; a benchmark must."""
    if find_postgres() is None:
        raise RuntimeError("PostgreSQL is not installed.")
    with ExitStack() as cleanup:
        # Not a TemporaryDirectory, which at exit would remove itself before the server is stopped.
        folder = Path(tempfile.mkdtemp(prefix="hslda-pg-"))
        cleanup.callback(shutil.rmtree, folder)
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        server, data = Postgres(folder), folder / "data"
        server.run("initdb", "-D", data, "--username=coder", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-c listen_addresses='' -c unix_socket_directories={folder} -c fsync={durable}"
        server.run("pg_ctl", "start", "-D", data, "--wait", "--timeout=180", "--log", folder / "log", "-o", options)
        cleanup.callback(server.run, "pg_ctl", "stop", "-D", data, "--mode=immediate")
        yield server
