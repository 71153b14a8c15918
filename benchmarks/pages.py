"""How quickly the queue, the workbench and code search answer when the database is large.

A real `serve` scores the demo summaries. Their notes and suggestions are then copied until there are enough charts,
and one coder asks for pages over loopback, one at a time.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from itertools import count

import numpy as np

from tests.support.stack import Stack, wait_for

TARGET_MS = 150
BATCH = 2_000
QUERIES = ["heart failure", "428", "chf", "pnemonia", "acute kidney", "diab type 2", "v58.6", "fract femur", "sepsis"]


def fill(total: int) -> None:
    """Runs inside the installation. Half of the charts are finished, and the rest are in the queue."""
    from django.db import connection, transaction
    from django.utils import timezone

    from coding_app.accounts.models import User
    from coding_app.charts.models import Chart, Note, Scoring, State, TopicMix

    wait_for(lambda: not Chart.objects.filter(state=State.WAITING).exists(), "the demo charts to be scored")
    originals = list(Chart.objects.filter(state=State.OPEN).values())
    coder, now, rng = User.objects.get(username="cora"), timezone.now(), random.Random(0)
    for start in range(0, total, BATCH):
        charts = []
        for number in range(start, min(start + BATCH, total)):
            original = originals[number % len(originals)]
            arrived = now - timedelta(days=60 * (1 - number / total))
            values = {"id": None, "external_id": f"H{number:07}", "patient_id": f"P{number // 2}", "is_demo": False}
            values |= {"source": str(original["id"]), "created_at": arrived, "risk": rng.expovariate(1)}
            values |= {"priority": rng.choices([0, 1, 2], [1, 18, 1])[0]}
            if number % 2:
                values |= {"state": State.FINISHED, "finished_at": arrived, "finished_by_id": coder.pk}
            charts.append(Chart(**original | values))
        with transaction.atomic(), connection.cursor() as cursor:
            first = Chart.objects.bulk_create(charts)[0].pk
            for model in (Note, Scoring, TopicMix):
                table = model._meta.db_table
                columns = ", ".join(field.column for field in model._meta.fields if not field.primary_key)
                copied = ", ".join(f"original.{column}" for column in columns.split(", "))
                cursor.execute(
                    f"INSERT INTO {table} (chart_id, {columns}) SELECT chart.id, {copied} FROM charts_chart chart "
                    f"JOIN {table} original ON original.chart_id = CAST(chart.source AS INTEGER) WHERE chart.id >= %s",
                    [first],
                )
    print(Chart.objects.filter(is_demo=False).earliest("pk").pk)


def measure(stack: Stack, first: int, total: int, requests: int) -> None:
    client, rng, tokens = stack.signed_in("cody"), random.Random(0), count()
    untouched = iter(rng.sample(range(first, first + total, 2), requests + 1))

    def chart() -> str:
        return f"/charts/{first + rng.randrange(total)}/"

    def queue() -> object:
        state, order = rng.choice(["todo", "ready", "finished", ""]), rng.choice(["priority", "age", "risk"])
        return client.get(f"/queue/?state={state}&order={order}&page={rng.choice([1, 1, 2, 20, 500])}")

    def accept() -> object:
        action = {"action": "accept", "code": "274.9", "revision": 0, "token": next(tokens)}
        return client.post(f"/charts/{next(untouched)}/act/", data=action)

    def search(words: str, **options: str) -> object:
        return client.post("/queue/", data={"search": words, "state": "todo", **options})

    cases: list[tuple[str, Callable, int, bool]] = [
        ("queue", queue, requests, True),
        ("queue, filtered", lambda: client.get("/queue/?flag=missing&purpose=check&order=risk"), requests, True),
        ("queue, search by id or code", lambda: search(rng.choice(["H00012", "P417", "428"])), requests, True),
        ("workbench", lambda: client.get(chart()), requests, True),
        ("code search", lambda: client.post(chart() + "search/", data={"query": rng.choice(QUERIES)}), requests, True),
        ("saving a decision", accept, requests, False),
        ("similar charts", lambda: client.get(chart() + "similar/"), requests // 4, False),
        ("dashboard", lambda: client.get("/dashboard/"), 5, False),
        ("queue, search in notes", lambda: search("furosemide", in_notes="on"), 3, False),
    ]
    print(f"{total:,} charts, milliseconds\n{'':30}{'median':>8}{'95th':>8}{'target':>8}")
    for name, send, repeats, has_target in cases:
        times = []
        for _ in range(repeats + 1):
            started = time.perf_counter()
            send().raise_for_status()
            times.append(1000 * (time.perf_counter() - started))
        median, high = np.percentile(times[1:], [50, 95])  # The first request warms the process.
        verdict = f"{TARGET_MS:8}  {'met' if high < TARGET_MS else 'MISSED'}" if has_target else ""
        print(f"{name:30}{median:8.0f}{high:8.0f}{verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--charts", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=100, help="for each kind of page")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(folder, "--demo") as stack:
        first = int(stack.python(f"from benchmarks.pages import fill; fill({options.charts})"))
        measure(stack, first, options.charts, options.requests)


if __name__ == "__main__":
    main()
