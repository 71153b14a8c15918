from datetime import UTC, datetime

import pytest
from django.db import DatabaseError, transaction

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import AccessRecord, Action


def test_the_database_refuses_to_change_a_line(coder):
    """Deleting is tried in tests/e2e/test_backup.py, on databases that tests do not have to empty."""
    record_access(user=coder, action=Action.VIEW, target="chart A1")
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        AccessRecord.objects.update(username="someone else")


def test_a_refusal_is_logged(client_for, coder):
    assert client_for(coder).get("/access-log/").status_code == 403
    line = AccessRecord.objects.first()
    assert (line.username, line.action, line.target) == ("cody", "denied", "/access-log/")


@pytest.mark.parametrize(
    ("query", "targets"),
    [
        ({"user": "CODY"}, ["chart B2", "chart A1"]),
        ({"action": "export"}, ["chart B2"]),
        ({"target": "a1"}, ["chart A1"]),
        ({"since": "2020-03-02", "until": "2020-03-02"}, ["chart B2"]),
        ({"since": "yesterday"}, []),
    ],
)
def test_searching(client_for, admin, query, targets):
    for day, action, target in [(1, "view", "chart A1"), (2, "export", "chart B2")]:
        at = datetime(2020, 3, day, 23, 59, tzinfo=UTC)
        AccessRecord.objects.create(at=at, username="cody", action=action, target=target)
    assert [line.target for line in client_for(admin).get("/access-log/", query).context["page"]] == targets
