"""No file can keep its reader for longer than its budget. The real budget is tried in tests/e2e/test_stalling.py."""

import io
import json
import os
import signal
from contextlib import closing

import pytest

from coding_app.formats import limits
from coding_app.formats.importing import reader_process
from coding_app.formats.importing.reading import Reading
from coding_app.formats.limits import LimitError
from coding_app.terminology import load_code_system
from tests.formats import samples, stalling


@pytest.fixture
def one_second(monkeypatch):
    monkeypatch.setattr(limits, "reading_seconds", lambda size: 1)


@pytest.mark.parametrize("name", stalling.FILES)
def test_a_stalling_file_is_refused_by_a_named_limit_and_the_next_is_read(one_second, name):
    with pytest.raises(LimitError, match=f"{name}: .* over the limit of (1 seconds|1,048,576 rows)"):
        samples.read(stalling.FILES[name](), name)
    assert samples.charts("Gout.", "next.txt") == [("next", "Gout.", ())]


def test_the_member_of_an_archive_that_stalled_is_named(one_second):
    with pytest.raises(LimitError, match="ran out in all.zip/wide.xlsx"):
        samples.read(samples.archive({"a.txt": "Gout.", "wide.xlsx": stalling.wide_rows()}), "all.zip")


def test_stopping_ends_the_reader():
    class Stop(BaseException):
        pass

    def stop(_):
        raise Stop

    samples.read("Gout.")
    reader = reader_process._idle[-1]
    with closing(Reading(load_code_system("icd9cm"), print)) as reading, pytest.raises(Stop):
        reading.add("wide.xlsx", io.BytesIO(stalling.wide_rows()), stop)
    assert reader.process.returncode == -signal.SIGKILL


def test_a_reader_that_died_while_idle_is_replaced():
    samples.read("Gout.")
    reader = reader_process._idle[-1]
    os.kill(reader.process.pid, signal.SIGKILL)
    reader.process.wait()
    assert samples.charts("Gout.", "next.txt") == [("next", "Gout.", ())]


def test_a_single_upload_of_endless_rows_is_sent_to_the_bulk_import():
    with pytest.raises(LimitError, match="20,000 rows. Use a bulk import"):
        samples.read("id,text\n" + "A1,Gout.\n" * 30_000, "rows.csv")


def test_json_may_be_as_deep_as_is_stated_and_no_deeper():
    def nested(depth):
        return json.dumps({"id": "A1", "text": "Gout.", "extra": "DEEP"}, indent=1).replace(
            '"DEEP"', "[" * (depth - 1) + "]" * (depth - 1)
        )

    assert samples.charts(nested(200), "a.json") == [("A1", "Gout.", ())]
    with pytest.raises(LimitError, match="200 levels"):
        samples.read(nested(201), "a.json")
