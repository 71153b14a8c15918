from datetime import UTC, datetime

import pytest
from django.db import DatabaseError, transaction

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import AccessRecord, Action, Disclosure
from coding_app.charts.models import Chart
from coding_app.exchange.exports import export_charts
from coding_app.operations import erasure
from coding_app.operations.backups import back_up
from coding_app.review.filters import QueueFilter
from tests.exchange.helpers import imported


def test_the_database_refuses_to_change_a_line(coder):
    """Deleting is tried in tests/e2e/test_backup.py, on databases that tests do not have to empty."""
    record_access(user=coder, action=Action.VIEW, target="chart A1", about=[("A1", "P1")])
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        AccessRecord.objects.update(username="someone else")
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Disclosure.objects.update(chart="another")


def test_a_refusal_is_logged(client_for, coder):
    assert client_for(coder).get("/access-log/").status_code == 403
    line = AccessRecord.objects.first()
    assert (line.username, line.action, line.target) == ("cody", "denied", "/access-log/")


@pytest.mark.parametrize(
    ("query", "targets"),
    [
        ({"user": "CODY"}, ["chart B2", "chart A1"]),
        ({"action": "export"}, ["chart B2"]),
        ({"target": "chart A1"}, ["chart A1"]),
        ({"target": "chart A"}, []),
        ({"since": "2020-03-02", "until": "2020-03-02"}, ["chart B2"]),
        ({"since": "yesterday"}, []),
    ],
)
def test_searching(client_for, admin, coder, query, targets):
    for day, action, target in [(1, "view", "chart A1"), (2, "export", "chart B2")]:
        at = datetime(2020, 3, day, 23, 59, tzinfo=UTC)
        AccessRecord.objects.create(at=at, username="cody", action=action, target=target)
    assert [line.target for line in client_for(admin).get("/access-log/", query).context["page"]] == targets


def test_a_search_finds_every_disclosure_of_one_chart_or_patient_and_no_other(
    transactional_db, client_for, coder, auditor, admin, tmp_path
):
    def found(**query):
        lines = client_for(admin).get("/access-log/", query).context["page"]
        return [f"{line.username} {line.action} {line.target}".strip() for line in reversed(lines)]

    back_up(tmp_path / "before.zip")
    batch = imported(coder, {"notes.csv": "id,mrn,text\nH1,P1,Gout.\nH10,P10,Flu.\n"})
    other = imported(coder, {"other.csv": "id,mrn,text\nH100,H1,Asthma.\nP1,P2,Croup.\n"})
    pages = client_for(auditor)
    for chart in Chart.objects.order_by("pk"):
        pages.get(chart.get_absolute_url())
    pages.get("/queue/")
    pages.get("/queue/?state=finished")
    for each in (batch, other):
        pages.get(f"/imports/{each.pk}/originals/{each.originals.get().pk}/").getvalue()
    for search in ("H", "H100"):
        export_charts(actor=auditor, selection=QueueFilter(search=search), format_name="csv", with_text=True)
    back_up(tmp_path / "during.zip")
    erasure.erase(actor=admin, patient_id="P1")
    back_up(tmp_path / "after.zip")

    assert (
        found(target="H1")
        == found(patient="P1")
        == [
            f"cody import {batch}",
            "audrey view chart H1",
            "audrey search queue",
            f"audrey export {batch}",
            "audrey export 3 charts",
            "export installation",
            "ada delete chart H1",
            f"ada delete {batch}",
            f"ada delete {batch}",
        ]
    )
    assert not Disclosure.objects.filter(patient="P1").exists()
