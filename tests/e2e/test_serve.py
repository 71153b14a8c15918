import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stack import Client, Stack, wait_for

NOTE = "Discharge diagnosis: community-acquired pneumonia."


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_the_first_start_prints_an_admins_password_that_works(stack):
    password = re.search(r"Username: admin\s+Password: (\S+)", stack.log())[1]
    assert Client(stack.url).sign_in("admin", password).get("/users/").status_code == 200


def test_nothing_in_the_data_folder_is_open_to_others(stack):
    paths = [stack.data_dir, *stack.data_dir.glob("*.sqlite3"), *stack.data_dir.glob("files/**/*")]
    assert len(paths) > 3 and [path for path in paths if path.stat().st_mode & 0o077] == []


def test_a_port_in_use_and_a_second_server_get_plain_messages(stack):
    for port, message in [(stack.port, f"Port {stack.port} is already in use"), (0, "already running")]:
        done = stack.manage("serve", "--port", port, check=False)
        assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert stack.not_ready() == []


def test_a_mistyped_setting_stops_the_start(tmp_path):
    done = Stack(tmp_path, env={"CODER_IDLE_MINUTE": "5"}).manage("serve", check=False)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: CODER_IDLE_MINUTE is not a setting. Did you mean CODER_IDLE_MINUTES?\n",
    )


@pytest.mark.slow
def test_commands_that_start_together_on_a_fresh_folder_all_work(tmp_path):
    fresh = Stack(tmp_path)
    with ThreadPoolExecutor() as pool:
        made = pool.map(lambda name: fresh.manage("create_user", name, "--role", "coder", "--no-password"), "ab")
        assert [done.stdout for done in made] == ["Created the coder a.\n", "Created the coder b.\n"]


def test_commands_that_work_on_files_make_no_database(tmp_path):
    fresh = Stack(tmp_path)
    assert "--out" in fresh.manage("train", "--help").stdout
    assert not list(fresh.data_dir.glob("*.sqlite3"))


def test_the_web_process_imports_neither_numba_nor_nltk(stack):
    stack.api().post("/api/v1/charts", json={"id": "SERVE-LIGHT", "text": NOTE, "codes": ["428.0"]})
    stack.wait_until_scored("SERVE-LIGHT")
    printed = stack.python("""
import sys
from django.test import Client
from coding_app.accounts.models import User
from coding_app.charts.models import Chart
from coding_app.registry.loading import model_for
from coding_app.registry.services import active_version
import coding_app.operations.web
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get(username="ada"))
chart = Chart.objects.get(external_id="SERVE-LIGHT").get_absolute_url()
paths = ["/", chart, chart + "?view=topics", "/models/", "/topics/", "/topics/1/", "/status/"]
print({client.get(path, follow=True).status_code for path in paths}, model_for(active_version()).is_starter)
print(sorted({"numba", "nltk", "lightgbm", "onnxruntime", "tokenizers"} & set(sys.modules)))
""")
    assert printed == "{200} True\n[]\n"


@pytest.mark.slow
def test_a_chart_waits_for_a_worker_and_ctrl_c_stops_everything(tmp_path):
    stack = Stack(tmp_path, "--workers", "0", env={"CODER_BROKER": "embedded"})
    try:
        stack.start()
        stack.add_users({"cody": "coder"})
        reply = stack.api().post("/api/v1/charts", json={"id": "W1", "text": NOTE})
        assert (reply.status_code, reply.json()["scored"], stack.not_ready()) == (201, False, ["worker", "model"])
        with stack.worker("scoring", "training"):
            assert stack.wait_until_scored("W1")["suggestions"]
        children = stack.children()
    finally:
        status = stack.stop(signal.SIGINT)
    assert status == 0 and children and not any(map(is_running, children))
    assert "Traceback" not in stack.log()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", stack.port))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends children with their parent")
@pytest.mark.slow
def test_killing_serve_itself_leaves_no_orphans(tmp_path):
    stack = Stack(tmp_path)
    try:
        stack.start()
        stack.not_ready()  # Answered only once the last child is up.
        children = stack.children()
    finally:
        stack.stop(signal.SIGKILL)
    assert len(children) >= 4
    wait_for(lambda: not any(map(is_running, children)), "the children to end", seconds=60)
