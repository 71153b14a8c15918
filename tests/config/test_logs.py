import json
import logging

import pytest

from coding_app.config.logs import JsonFormatter, TextFormatter

NOTE = "zebrafinch"


def record_of_failure(logger, message, *arguments):
    try:
        try:
            int(NOTE)
        except ValueError as error:
            raise KeyError(NOTE) from error
    except KeyError as error:
        return logging.LogRecord(logger, logging.ERROR, "", 0, message, arguments, (KeyError, error, None))


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
@pytest.mark.parametrize(
    "call", [("coding_app.jobs", "Job %d failed.", 3), ("celery", "Raised %r", NOTE), ("library", f"Bad: {NOTE}")]
)
def test_a_failure_is_logged_by_type_and_place_without_its_words(formatter, call):
    line = formatter.format(record_of_failure(*call))
    assert "KeyError" in line and "ValueError" in line and "in record_of_failure" in line
    assert NOTE not in line


def test_json_is_one_line_with_the_extra_fields():
    record = logging.makeLogRecord({"name": "coding_app", "msg": "two\nlines", "fields": {"status": 200}})
    line = JsonFormatter().format(record)
    assert "\n" not in line and json.loads(line)["status"] == 200
