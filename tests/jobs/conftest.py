import pytest

from coding_app.jobs import broker, kinds


@pytest.fixture
def declare(monkeypatch):
    """`declare(function)` makes it the job kind "test" for the length of the test."""

    def declare_kind(function, name="test", queue=kinds.Queue.SCORING, **options):
        monkeypatch.setitem(kinds.KINDS, name, None)
        kinds.job_kind(name, queue=queue, **options)(function)

    return declare_kind


@pytest.fixture
def empty_broker():
    broker.app.control.purge()
    return broker
