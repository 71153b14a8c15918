"""The server with Redis: from upload to codes on the page, and how much sooner two workers clear a backlog than one."""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.corpus import generate
from tests.support.browser import find_chromium, launch, sign_in
from tests.support.stack import Stack

UPLOAD_TARGET_SECONDS = 1.0
SPEED_UP_TARGET = 1.6
WORDS_IN_AN_UPLOAD = 1_500
WARM_UP_CHARTS = 64

# One transaction, so that the workers find the whole backlog at once. The clock is the jobs' own.
CLEAR_A_BACKLOG = """
import json, time
from django.db import transaction
from django.db.models import Max, Min
from coding_app.encounter import Case
from coding_app.charts.services import create_charts
from coding_app.jobs.models import Job
from coding_app.jobs.services import unfinished_jobs
before = Job.objects.aggregate(last=Max("pk"))["last"]
charts = [Case.of(f"{{before}}-{{n}}", text) for n, text in enumerate(json.load(open("texts.json"))[:{count}])]
with transaction.atomic():
    list(create_charts(actor=None, charts=charts, purpose="code"))
while unfinished_jobs("charts.score").exists():
    time.sleep(0.5)
jobs = Job.objects.filter(pk__gt=before, kind="charts.score")
assert not jobs.exclude(state="done").exists()
span = jobs.aggregate(start=Min("started_at"), end=Max("finished_at"))
print((span["end"] - span["start"]).total_seconds(), jobs.values("worker").distinct().count())
"""


def time_uploads(stack: Stack, notes: list[str]) -> list[float]:
    """From the click until the browser shows a suggestion."""
    seconds = []
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(base_url=stack.url)
        sign_in(page, "cody")
        for note in notes:
            page.goto("/charts/new/")
            page.locator("[name=text]").fill(note)
            started = time.perf_counter()
            page.get_by_role("button", name="Suggest codes").click()
            page.wait_for_function("() => document.querySelector('.codes-pane [data-code]')")
            seconds.append(time.perf_counter() - started)
    return seconds


def clear_backlog(stack: Stack, charts: int) -> tuple[float, int]:
    """Returns the seconds that it took, and how many workers took part."""
    seconds, workers = stack.python(CLEAR_A_BACKLOG.format(count=charts)).split()
    return float(seconds), int(workers)


def time_backlogs(stack: Stack, charts: int, rounds: int) -> list[float]:
    """The median seconds with one warm worker, and with two."""
    medians = []
    with ExitStack() as running:
        for workers in (1, 2):
            if workers > 1:
                running.enter_context(stack.worker("scoring"))
            while clear_backlog(stack, WARM_UP_CHARTS)[1] < workers:
                pass
            medians.append(statistics.median(clear_backlog(stack, charts)[0] for _ in range(rounds)))
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=20)
    parser.add_argument("--backlog", type=int, default=512, help="charts")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not (shutil.which("redis-server") and find_chromium()):
        parser.exit(1, "This benchmark needs redis-server and Chromium.\n")

    texts = list(generate(max(options.backlog, WARM_UP_CHARTS, 4 * (options.uploads + 1))).texts())
    joined = ("\n".join(texts[start : start + 4]) for start in range(0, 4 * (options.uploads + 1), 4))
    notes = [" ".join(text.split(" ")[-WORDS_IN_AN_UPLOAD:]) for text in joined]
    with tempfile.TemporaryDirectory() as scratch, Stack(scratch) as stack:
        (Path(scratch) / "texts.json").write_text(json.dumps(texts))
        first, *warm = time_uploads(stack, notes)
        print(f"The starter model, SQLite and Redis, on {os.cpu_count()} cores.")
        print(
            f"Upload to codes on the page, {len(warm)} notes of {WORDS_IN_AN_UPLOAD:,} words: "
            f"median {statistics.median(warm):.2f} s, slowest {max(warm):.2f} s "
            f"(target: at most {UPLOAD_TARGET_SECONDS:g} s). The first after the start: {first:.2f} s.",
            flush=True,
        )
        one, two = time_backlogs(stack, options.backlog, options.rounds)
    print(
        f"A backlog of {options.backlog} charts: one worker {one:.1f} s ({options.backlog / one:.0f} a second), "
        f"two {two:.1f} s: {one / two:.2f} times as fast (target: at least {SPEED_UP_TARGET})."
    )


if __name__ == "__main__":
    main()
