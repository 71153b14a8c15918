"""The main job: a summary goes in through the browser, and codes come back from a real worker."""

import os
import re
import signal
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

SUMMARY = """DISCHARGE DIAGNOSES:
1. Congestive heart failure.
2. Atrial fibrillation.

HOSPITAL COURSE:
Admitted with dyspnea and treated with furosemide. No evidence of pneumonia.
"""


def send_summary(page, name):
    page.get_by_role("link", name="New chart").first.click()
    page.get_by_label("Or upload it").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": SUMMARY.encode()}
    )
    page.get_by_label("Codes already assigned").fill("4280, 486")
    page.get_by_role("button", name="Suggest codes").click()


def check_codes(page):
    missing = page.locator('#missing [data-code="427.31"]')
    expect(missing).to_contain_text(re.compile(r"Atrial fibrillation.*Missing.*\d+%", re.DOTALL))
    expect(page.locator('#coded [data-code="486"]')).to_contain_text("Unsupported")
    expect(page.get_by_text("Starter model.")).to_be_visible()
    missing.locator(".title").click()
    expect(missing.locator(".path")).to_contain_text(re.compile(r"390-459.*circulatory.*%.*427\.3", re.DOTALL | re.I))
    expect(page.locator("mark.lit").first).to_contain_text("Atrial")


def freeze(stack, worker):
    """`serve` would restart a killed worker at once. The locks keep this one from being frozen while it holds them."""
    database, broker = (
        sqlite3.connect(next(stack.data_dir.rglob(name)), timeout=120) for name in ("coder.sqlite3", "broker.sqlite3")
    )
    with closing(database), closing(broker):
        database.execute("BEGIN EXCLUSIVE")
        broker.execute("BEGIN EXCLUSIVE")
        os.kill(worker, signal.SIGSTOP)
        database.execute("UPDATE jobs_worker SET seen_at = '2000-01-01' WHERE queue = 'scoring'")  # Saves the wait.
        database.commit()


def test_codes_come_back_through_redis(needs_redis, stack, open_page):
    assert stack.children("redis-server")
    page = open_page(stack, "cody")
    send_summary(page, "through-redis.txt")
    check_codes(page)


@pytest.mark.slow
def test_codes_come_back_through_the_embedded_broker_once_its_worker_returns(embedded_stack, open_page):
    assert not embedded_stack.children("redis-server")
    page = open_page(embedded_stack, "cody")
    [worker] = embedded_stack.children("--queues scoring")
    try:
        freeze(embedded_stack, worker)
        send_summary(page, "through-sqlite.txt")
        expect(page.locator("#waiting")).to_contain_text("It will be scored when the worker returns")
    finally:
        os.kill(worker, signal.SIGCONT)
    check_codes(page)
