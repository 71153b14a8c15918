import io
import os
import subprocess
from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command
from django.db import connection

from coding_app.accounts.models import AccessRecord
from coding_app.charts.models import Chart
from coding_app.charts.services import NewChart, create_chart
from coding_app.operations import erasure
from coding_app.registry.services import activate, register_model
from coding_app.review import decisions
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.django_db(transaction=True)

SECRET = "quokkafever"
TABLE = f"""id,patient_id,text,codes
A1,P1,Pneumonia and {SECRET}.,486
A2,P1,Hypertension and {SECRET}.,401.9
B1,P2,Heart failure.,428.0
"""


@pytest.fixture
def imported(tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "files"
    (tmp_path / "charts.csv").write_text(TABLE)
    call_command("import_charts", tmp_path / "charts.csv", "--purpose", "check", stdout=io.StringIO())


def files_holding_the_secret(settings):
    files = [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        files += database.parent.glob(f"{database.name}*")
    # `grep` reads them, because closing a file in this process would drop SQLite's locks on it.
    return subprocess.run(["grep", "-l", SECRET, os.devnull, *files], capture_output=True, text=True).stdout.split()


def test_the_patient_leaves_the_disk_and_the_models_are_named(imported, admin, client_for, tiny_model, settings):
    chart = Chart.objects.get(external_id="A1")
    taught = register_model(actor=None, path=tiny_model(1), fingerprint="1", trained_on=[(chart.pk, "P1")])
    register_model(actor=None, path=tiny_model(2), fingerprint="2", trained_on=[(0, "P2")])
    uploaded = register_model(actor=None, path=tiny_model(3))
    activate(actor=None, version=taught)
    run_jobs()
    decisions.reject(actor=admin, chart=chart, code="486", reason=f"It is {SECRET}.")
    client = client_for(admin)

    assert "2 charts would be deleted" in client.post("/erase/", {"chart_id": "A2"}).text
    assert files_holding_the_secret(settings)
    page = client.post("/erase/", {"chart_id": "A2", "confirm": ""}).text

    assert f"Trained on this patient: {taught}." in page and f"cannot know: {uploaded}." in page
    assert files_holding_the_secret(settings) == []
    assert Chart.objects.get().text == "Heart failure."
    taught.refresh_from_db()
    assert taught.holds_erased_data and not taught.trained_on.exists()
    assert set(AccessRecord.objects.filter(action="delete").values_list("target", flat=True)) >= {
        "chart A1",
        "chart A2",
    }


def test_a_chart_with_no_patient_id_takes_no_others_with_it(admin):
    for name in ("C1", "C2"):
        create_chart(actor=admin, chart=NewChart(name, "Pneumonia."))
    erasure.erase(actor=admin, chart_id="C1")
    assert Chart.objects.get().external_id == "C2"


def test_it_takes_an_admin_an_exact_id_and_a_confirmation(imported, auditor):
    with pytest.raises(PermissionDenied):
        erasure.erase(actor=auditor, patient_id="P1")
    for arguments, words in [(["P1"], "--yes"), (["p1", "--yes"], "match exactly"), (["", "--yes"], "Give either")]:
        with pytest.raises(CommandError, match=words):
            call_command("delete_patient", *arguments, stdout=io.StringIO())
    assert Chart.objects.count() == 3
    call_command("delete_patient", "P1", "--yes", stdout=io.StringIO())
    assert Chart.objects.count() == 1
