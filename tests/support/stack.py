"""A real installation: `manage.py serve` in its own process, with its broker, workers and web server."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.support import PASSWORD

ROOT = Path(__file__).resolve().parents[2]
MANAGE = (sys.executable, str(ROOT / "manage.py"))
CAST = {"cody": "coder", "cora": "coder", "audrey": "auditor", "ada": "admin"}
PATIENCE = 600  # Seconds. Only a broken run waits this long; the first start has a model to fit.

ADD_USERS = """
import json
from django.contrib.auth.hashers import make_password
from coding_app.accounts.models import User
from coding_app.accounts.tokens import create_token
password = make_password({password!r})
users = [User.objects.create(username=name, role=role, password=password) for name, role in {roles!r}.items()]
print(json.dumps({{user.username: create_token(actor=None, owner=user, name="test") for user in users}}))
"""


def wait_for(condition, what, *, seconds=PATIENCE, interval=0.1):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(interval)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Client(requests.Session):
    """A session that takes paths instead of whole URLs."""

    def __init__(self, url):
        super().__init__()
        self.url = url
        self.trust_env = False

    def request(self, method, path, **options):
        if "csrftoken" in self.cookies:
            self.headers["X-CSRFToken"] = self.cookies["csrftoken"]
        return super().request(method, self.url + path, **{"timeout": 120, **options})

    def sign_in(self, name, password=PASSWORD):
        self.get("/sign-in/")
        response = self.post("/sign-in/", data={"username": name, "password": password}, allow_redirects=False)
        assert response.status_code == 302, f"{name} could not sign in: {response.status_code}"
        return self


class Stack:
    """Used as a context manager, it is started, given the CAST, and ready to score."""

    def __init__(self, folder, *arguments, env=None, program=MANAGE):
        self.folder, self.arguments, self.program = Path(folder), arguments, program
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        ours = ("CODER_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
        inherited = {k: v for k, v in os.environ.items() if k == "CODER_CACHE_DIR" or not k.startswith(ours)}
        self.env = {**inherited, "CODER_DATA_DIR": str(self.data_dir), **(env or {})}
        self.process, self.port, self.tokens = None, 0, {}

    def __enter__(self):
        try:
            self.start()
            self.add_users(CAST)
            self.wait_until_ready()
        except BaseException:
            self.stop()
            print(self.log(), file=sys.stderr)
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def log(self):
        """All that the stack's processes have printed."""
        return (self.folder / "serve.log").read_text()

    def spawn(self, *arguments):
        """Start a command of this installation in the background. The caller stops it."""
        with (self.folder / "serve.log").open("a") as log:
            command = [*self.program, *map(str, arguments)]
            return subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @contextmanager
    def worker(self, *queues):
        """One more worker, as on another machine."""
        with self.spawn("worker", *queues) as process:
            try:
                yield process
            finally:
                process.terminate()

    def start(self):
        """After a stop, it comes back on the same port."""
        (self.folder / "serve.log").touch()
        already = len(self.log())
        self.process = self.spawn("serve", "--port", self.port, *self.arguments)

        def address():
            assert self.process.poll() is None, f"serve ended:\n{self.log()}"
            return re.search(r"http://127\.0\.0\.1:(\d+)/", self.log()[already:])

        self.port = int(wait_for(address, "serve to print its address")[1])

    def stop(self, stop_signal=signal.SIGTERM):
        """Returns the exit status."""
        if self.process is None:
            return None
        self.process.send_signal(stop_signal)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def not_ready(self):
        return Client(self.url).get("/healthz").json()["not_ready"]

    def wait_until_ready(self, *, apart_from=()):
        def ready():
            assert "(registry.starter) was set aside" not in self.log(), self.log()
            return set(self.not_ready()) <= set(apart_from)

        wait_for(ready, "/healthz", interval=0.25)

    def manage(self, *arguments, check=True, input=""):
        """Run a command of this installation to its end."""
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, input=input, capture_output=True, text=True, timeout=PATIENCE
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code):
        """Run code with this installation's settings and database, and return what it prints."""
        return self.manage("shell", "--no-imports", "--command", code).stdout

    def add_users(self, roles):
        """`roles` maps names to roles. Each user gets PASSWORD, and a token for `api`."""
        self.tokens |= json.loads(self.python(ADD_USERS.format(password=PASSWORD, roles=roles)))

    def client(self):
        return Client(self.url)

    def api(self, name="cody"):
        client = self.client()
        client.headers["Authorization"] = f"Bearer {self.tokens[name]}"
        return client

    def signed_in(self, name="cody"):
        """For pages, without a browser."""
        return self.client().sign_in(name)

    def wait_until_scored(self, chart_id, name="cody"):
        """Returns the chart as the API gives it."""
        api = self.api(name)

        def scored():
            chart = api.get(f"/api/v1/charts/{chart_id}").json()
            return chart["scored"] and chart

        return wait_for(scored, f"chart {chart_id} to be scored")

    def children(self, containing="", of=None):
        """The ids of the processes that this `serve` started, whose command lines contain some text."""
        table = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
        rows = (line.split(maxsplit=2) for line in table.splitlines())
        return [
            int(pid) for pid, parent, args in rows if int(parent) == (of or self.process.pid) and containing in args
        ]

    def kill(self, containing):
        """SIGKILL one kind of child: "--queues scoring", "redis-server" or "operations.web"."""
        pids = wait_for(lambda: self.children(containing), f"a running {containing}")
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not set(pids) & set(self.children(containing)), f"{containing} to die")


@contextmanager
def redis_server():
    """A Redis such as an operator would run. Yields its URL."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: is_listening(port), "Redis to listen")
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()
