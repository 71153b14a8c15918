"""Real processes are killed with SIGKILL while charts and decisions pour in."""

import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.support.stack import Stack, wait_for

CHARTS = 500
# After this many charts, this process is killed. The private Redis saves nothing, so it comes back empty.
KILLS = {
    60: "--queues scoring",
    140: "redis-server",
    220: "operations.web",
    300: "--queues scoring",
    380: "operations.web",
    490: "redis-server",
}
STORED = """
import json
from django.db.models import Count, Q
from coding_app.charts.models import Chart
from coding_app.jobs.models import Job
from coding_app.review.models import Decision
charts = Chart.objects.annotate(times_scored=Count("events", filter=Q(events__kind="scored")))
print(json.dumps({
    "charts": {c.external_id: [c.text, len(c.get_scores().suggestions) > 0, c.times_scored] for c in charts},
    "decisions": list(Decision.objects.filter(verdict="accepted").values_list("chart__external_id", "code")),
    "failed_jobs": Job.objects.filter(state="failed").count(),
}))
"""


def note(number):
    return f"Admission {number}. Discharge diagnoses: pneumonia and atrial fibrillation."


def until_answered(api, path, body=None):
    """A client whose connection is cut cannot know what was saved, so it sends the request again."""

    def attempt():
        try:
            return [api.post(path, json=body)]
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            return None

    return wait_for(attempt, f"an answer to {path}")[0]


def send_charts(stack, numbers):
    api = stack.api()
    for number in numbers:
        if number in KILLS:
            stack.kill(KILLS[number])
        reply = until_answered(api, "/api/v1/charts", {"id": f"F{number}", "text": note(number), "codes": []})
        assert reply.status_code in (200, 201), reply.text


def decide(stack, name, stop):
    """Returns the decisions that were acknowledged."""
    api, acknowledged = stack.api(name), []
    while not stop.is_set() or not acknowledged:
        claim = until_answered(api, "/api/v1/queue/claim")
        assert claim.status_code in (200, 204), claim.text
        if claim.status_code == 200:
            chart = claim.json()["id"]
            reply = until_answered(api, f"/api/v1/decisions/{chart}", {"action": "accept", "code": "486"})
            assert reply.status_code == 200, reply.text
            acknowledged.append([chart, "486"])
            until_answered(api, "/api/v1/queue/hold", {"id": chart, "reason": "Moving on to the next."})
        time.sleep(0.5)
    return acknowledged


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_nothing_acknowledged_is_lost_and_nothing_is_scored_twice(database, needs_redis, request, tmp_path):
    env = {"DATABASE_URL": request.getfixturevalue("postgres").create_database()} if database == "postgresql" else {}
    stop = threading.Event()
    with Stack(tmp_path, env=env) as stack, ThreadPoolExecutor(5) as pool:
        coders = [pool.submit(decide, stack, name, stop) for name in ("cody", "cora")]
        try:
            for sender in [pool.submit(send_charts, stack, range(start, CHARTS, 3)) for start in range(3)]:
                sender.result()
            api = stack.api("ada")
            wait_for(lambda: api.get("/api/v1/charts?state=scoring").json()["count"] == 0, "scoring", interval=0.5)
        finally:
            stop.set()
        acknowledged = list(itertools.chain.from_iterable(coder.result() for coder in coders))
        stored = json.loads(stack.python(STORED))
        stack.wait_until_ready()

    assert stack.log().count("ended with status -9, and will be restarted") == len(KILLS)
    assert stored["charts"] == {f"F{number}": [note(number), True, 1] for number in range(CHARTS)}
    assert [decision for decision in acknowledged if decision not in stored["decisions"]] == []
    assert stored["failed_jobs"] == 0
