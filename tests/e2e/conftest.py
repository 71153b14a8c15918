"""A served stack and a real browser. The stack's users are those of tests.support.stack.CAST."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.e2e.bench import ADD_CHARTS
from tests.support.browser import find_chromium, launch, sign_in
from tests.support.postgres import find_postgres, private_postgres
from tests.support.stack import Stack

PATIENCE_MS = 120_000


@pytest.fixture(scope="session")
def needs_redis():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared, so use chart ids of your own and leave the starter active. On Redis if that is installed."""
    with Stack(tmp_path_factory.mktemp("stack")) as running:
        yield running


@pytest.fixture(scope="session")
def embedded_stack(tmp_path_factory):
    """Also shared, on the embedded broker, with the demo charts loaded."""
    with Stack(tmp_path_factory.mktemp("embedded"), "--demo", env={"CODER_BROKER": "embedded"}) as running:
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Shows the servers' logs beside a failure."""
    report = yield
    if report.failed:
        for name, value in getattr(item, "funcargs", {}).items():
            if isinstance(value, Stack):
                report.sections.append((f"log of {name}", value.log()[-8000:]))
    return report


# One for each module: while Playwright's event loop runs, Django refuses to use the database in this thread.
@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        pytest.skip("Chromium is not installed; set CHROMIUM to its path if it is")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser):
    """`open_page(stack, "cody")` gives a page that is signed in, in a browser profile of its own.

    `page.goto` takes paths. A script error or a breach of the content security policy fails the test.
    """
    contexts, faults = [], []

    def note_policy_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_one(stack, name=None, **context_options):
        options = {"base_url": stack.url, "viewport": {"width": 1280, "height": 800}, **context_options}
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", note_policy_breach)
        page = context.new_page()
        if name:
            sign_in(page, name)
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def postgres():
    """A private server; `create_database()` gives the URL of an empty database on it."""
    if find_postgres() is None:
        pytest.skip("PostgreSQL is not installed")
    with private_postgres() as server:
        yield server


@pytest.fixture(scope="module")
def paths(request, stack):
    """The address of the first chart of each of the module's CODERS. Its SAMPLE may name other scores."""
    coders = request.module.CODERS
    sample = getattr(request.module, "SAMPLE", "scores")
    stack.add_users(dict.fromkeys(coders, "coder"))
    return json.loads(stack.python(ADD_CHARTS.format(coders=coders, sample=sample)))


@pytest.fixture
def open_chart(stack, paths, open_page):
    def open_as(name):
        page = open_page(stack, name)
        page.goto(paths[name])
        return page

    return open_as
