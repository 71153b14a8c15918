"""Files that would stall a parser, against the real budget, in the real import worker and web process."""

import os

import pytest

from tests.formats import stalling
from tests.support.stack import wait_for

pytestmark = pytest.mark.slow


def start_import(api, name, content):
    return api.post("/api/v1/imports", data={"purpose": "code"}, files={"files": (name, content)}).json()["id"]


def outcome(api, number):
    def ended():
        status = api.get(f"/api/v1/imports/{number}").json()
        return status["state"] != "importing" and status

    return wait_for(ended, f"import {number} to end", seconds=120)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("name", stalling.FILES)
def test_a_stalling_file_is_refused_by_its_limit_and_the_next_import_runs(stack, name):
    api, content = stack.api(), stalling.FILES[name]()
    stalled, following = start_import(api, name, content), start_import(api, f"after-{name}.txt", "Gout.")
    upload = api.post("/api/v1/files", files={"file": (name, content)})
    assert upload.status_code == 413 and "over the limit of" in upload.json()["error"]["message"]
    assert "over the limit of" in outcome(api, stalled)["error"]
    assert outcome(api, following)["counts"]["new"] == 1


def test_stop_frees_the_worker_long_before_the_budget_would(stack):
    api = stack.api()
    padded = stalling.samples.archive({"wide.xlsx": stalling.wide_rows(), "padding": os.urandom(40 * 2**20)})
    stalled = start_import(api, "padded.zip", padded)  # Its size earns it half an hour.
    [worker] = stack.children("--queues imports")
    wait_for(lambda: "Reading the files" in stack.signed_in().get(f"/imports/{stalled}/").text, "the reading to start")
    [reader] = wait_for(lambda: stack.children("reader_process", of=worker), "the reader")
    stack.signed_in().post(f"/imports/{stalled}/stop/")
    assert outcome(api, start_import(api, "after-stop.txt", "Gout."))["counts"]["new"] == 1
    assert not is_running(reader)
