"""Fifty coders work through the pages, on loopback, while a model is retrained."""

import argparse
import json
import os
import random
import re
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import requests

from benchmarks.corpus import generate
from tests.support.postgres import private_postgres
from tests.support.stack import Stack, wait_for

SECONDS_BETWEEN_STEPS = 2  # On average. A chart takes about 16 s here, where a real one takes 20 minutes.
STEPS_A_CHART = 8
SEARCHES = {"486": "pneumonia", "401.9": "hypertension", "427.31": "atrial fib", "584.9": "acute kidny", "496": "copd"}

# Enough sweeps to outlast the benchmark.
START_RETRAINING = """
from coding_app.engine.settings import TrainingSettings
from coding_app.training.services import start_retraining
start_retraining(actor=None, training_settings=TrainingSettings(sweeps=10_000))
"""
STORED = """
import json
from coding_app.review.models import Decision
from coding_app.training.models import Retraining
decisions = Decision.objects.filter(verdict="accepted").values_list("chart", "code")
print(json.dumps([list(decisions), Retraining.objects.get().ended_at is None]))
"""


class Coder:
    """Sends what the workbench's script sends."""

    def __init__(self, stack: Stack, name: str, note: str) -> None:
        self.pages, self.random, self.note = stack.signed_in(name), random.Random(name), note
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.errors: Counter[str] = Counter()
        self.decisions: list[tuple[int, str]] = []

    def request(self, step: str, method: str, path: str, **fields: object) -> requests.Response:
        started = time.perf_counter()
        reply = self.pages.request(method, path, data=fields, allow_redirects=False)
        self.seconds[step].append(time.perf_counter() - started)
        reply.raise_for_status()
        return reply

    def think(self) -> None:
        time.sleep(self.random.uniform(0, 2 * SECONDS_BETWEEN_STEPS))

    def review_a_chart(self) -> None:
        self.request("Queue", "GET", "/queue/")
        self.think()
        url = self.request("Next chart", "POST", "/queue/next/").headers["Location"]
        chart = int(url.split("/")[2])
        page = self.request("Workbench", "GET", url).text
        revision = int(re.findall(r'data-revision="(\d+)"', page)[0])
        for code in self.random.sample(list(SEARCHES), 3):
            self.think()
            self.request("Code search", "POST", f"{url}search/", query=SEARCHES[code])
            self.think()
            action = {"action": "accept", "code": code, "revision": revision, "token": uuid.uuid4().hex}
            revision = self.request("Decision", "POST", f"{url}act/", **action).json()["produced"]
            self.decisions.append((chart, code))
        self.think()
        self.request("Finish", "POST", f"{url}act/", action="finish", revision=revision, token=uuid.uuid4().hex)
        self.request("Upload", "POST", "/charts/new/", text=f"{self.note}\n{uuid.uuid4()}")

    def work(self, until: float) -> None:
        time.sleep(self.random.uniform(0, STEPS_A_CHART * SECONDS_BETWEEN_STEPS / 2))
        while time.monotonic() < until:
            try:
                self.review_a_chart()
            except requests.RequestException as error:
                self.errors[type(error).__name__ if error.response is None else str(error.response.status_code)] += 1


def fill(stack: Stack, history: int, waiting: int) -> list[str]:
    """Import coded history and charts to code, and start the retraining. Returns the notes to code."""
    generate(history).write_jsonl(stack.folder / "history.jsonl")
    notes = list(generate(waiting, seed=1).texts())
    lines = (json.dumps({"id": f"L{number}", "text": note}) + "\n" for number, note in enumerate(notes))
    (stack.folder / "new.jsonl").write_text("".join(lines))
    stack.manage("import_charts", "new.jsonl", "--purpose", "code")
    stack.manage("import_charts", "history.jsonl", "--purpose", "history")
    stack.python(START_RETRAINING)
    api = stack.api()
    wait_for(lambda: api.get("/api/v1/queue").json()["scoring"] == 0, "the charts to be scored", interval=1)
    return notes


def report(coders: list[Coder], stored: set[tuple[int, str]]) -> bool:
    """Returns whether the targets were met."""
    print(f"{'Step':<12}{'Requests':>9}{'Median':>10}{'95%':>10}{'99%':>10}")
    for step in coders[0].seconds:
        seconds = [value for coder in coders for value in coder.seconds[step]]
        quantiles = "".join(f"{1000 * value:>7.0f} ms" for value in np.quantile(seconds, [0.5, 0.95, 0.99]))
        print(f"{step:<12}{len(seconds):>9,}{quantiles}")
    errors = sum((coder.errors for coder in coders), Counter())
    acknowledged = {decision for coder in coders for decision in coder.decisions}
    print(f"Failed requests: {errors.total()} (target: 0)", *(f"{count} of {kind}" for kind, count in errors.items()))
    print(f"Lost decisions: {len(acknowledged - stored)} of {len(acknowledged):,} (target: 0)")
    return not errors and acknowledged <= stored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coders", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=120, help="each coder then finishes the chart in hand")
    parser.add_argument("--history", type=int, default=1000, help="coded charts to retrain on")
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    options = parser.parse_args()

    with ExitStack() as running:
        scratch, env = Path(running.enter_context(tempfile.TemporaryDirectory())), {}
        if options.database == "postgresql":
            env["DATABASE_URL"] = running.enter_context(private_postgres(durable=True)).create_database()
        stack = running.enter_context(Stack(scratch, "--web-processes", "2", env=env))
        names = [f"coder{number}" for number in range(options.coders)]
        stack.add_users(dict.fromkeys(names, "coder"))
        notes = fill(stack, options.history, waiting=4 * options.coders)
        with ThreadPoolExecutor(options.coders) as pool:
            coders = list(pool.map(lambda name, note: Coder(stack, name, note), names, notes))
            until = time.monotonic() + options.seconds
            list(pool.map(lambda coder: coder.work(until), coders))
        decisions, still_retraining = json.loads(stack.python(STORED))
    print(f"{options.coders} coders for {options.seconds} s, on {options.database} and {os.cpu_count()} cores.")
    print(f"The retraining {'ran throughout' if still_retraining else 'ENDED EARLY'}.")
    sys.exit(not (report(coders, {(chart, code) for chart, code in decisions}) and still_retraining))


if __name__ == "__main__":
    main()
