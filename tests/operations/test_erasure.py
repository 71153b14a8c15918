import io
import os
import subprocess
from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection

from coding_app.accounts.models import AccessRecord
from coding_app.charts.models import Chart
from coding_app.charts.services import create_chart
from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.exchange.models import Mention, Original
from coding_app.operations import erasure
from coding_app.registry.services import activate, active_version, previous_version, register_model
from coding_app.review import decisions
from tests.exchange.helpers import imported, previewed
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.django_db(transaction=True)

SECRET = "quokkafever"
TABLE = f"""id,patient_id,text,codes
A1,P1,Pneumonia and {SECRET}.,486
A2,P1,Hypertension and {SECRET}.,401.9
B1,P2,Heart failure.,428.0
"""


@pytest.fixture
def three_charts(tmp_path, settings):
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


def test_the_patient_leaves_the_disk_and_the_models_are_named(three_charts, admin, client_for, tiny_model, settings):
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
    page = client.post("/erase/", {"chart_id": "A2", "confirm": ""}, follow=True).text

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
        create_chart(actor=admin, chart=Case.of(name, "Pneumonia."))
    erasure.erase(actor=admin, chart_id="C1")
    assert Chart.objects.get().external_id == "C2"


def test_it_takes_an_admin_an_exact_id_and_a_confirmation(three_charts, auditor):
    with pytest.raises(PermissionDenied):
        erasure.erase(actor=auditor, patient_id="P1")
    for arguments, words in [(["P1"], "--yes"), (["p1", "--yes"], "match exactly"), (["", "--yes"], "Give either")]:
        with pytest.raises(CommandError, match=words):
            call_command("delete_patient", *arguments, stdout=io.StringIO())
    assert Chart.objects.count() == 3
    call_command("delete_patient", "P1", "--yes", stdout=io.StringIO())
    assert Chart.objects.count() == 1


def kept_files():
    return sorted(Original.objects.values_list("name", flat=True))


@pytest.fixture
def two_sevens(coder):
    imported(coder, {"patient77.csv": "id,mrn,text\nA1,77,Gout.\n"})
    imported(coder, {"chart77.csv": "id,mrn,text\n77,88,Flu.\n", "77.csv": "id,mrn,text\nB1,99,Croup.\n"})


@pytest.mark.parametrize("is_from_version_0_1", [False, True])
def test_patient_77_is_not_chart_77(two_sevens, is_from_version_0_1):
    if is_from_version_0_1:
        ids = [(row.original, name) for row in Mention.objects.all() for name in (row.name, row.patient_id)]
        Mention.objects.all().delete()
        Mention.objects.bulk_create(Mention(original=original, name=name) for original, name in ids)
        Original.objects.update(has_mixed_mentions=True)
    erasure.erase(actor=None, patient_id="77")
    assert kept_files() == ["77.csv", "chart77.csv"]
    assert sorted(Chart.objects.values_list("external_id", flat=True)) == ["77", "B1"]


def test_an_id_in_the_wrong_box_deletes_nothing(two_sevens):
    for wrong, hint in [({"patient_id": "A1"}, "A chart has"), ({"chart_id": "88"}, "A patient has")]:
        with pytest.raises(InputError, match=hint):
            erasure.erase(actor=None, **wrong)
    assert len(kept_files()) == 3


def test_files_are_followed_by_encounter_and_not_by_a_shared_name(coder):
    codes = "hadm_id,icd9_code\n{},4280\n"
    notes = "note_id,hadm_id,subject_id,text\n{},{},{},CHF.\n"
    imported(coder, {"notes.csv": notes.format("N1", 5, "P1"), "codes.csv": codes.format(5)})
    imported(coder, {"their-notes.csv": notes.format("N2", "N1", "P2"), "their-codes.csv": codes.format("N1")})
    erasure.erase(actor=None, patient_id="P1")
    assert kept_files() == ["their-codes.csv", "their-notes.csv"]


def test_one_summary_does_not_take_another_of_the_same_name(coder):
    create_chart(actor=coder, chart=Case.of("summary", "Gout.", patient_id="P1"))
    imported(coder, {"a/summary.txt": "Flu.", "b/summary.txt": "Croup."})
    assert erasure.erase(actor=None, patient_id="P1").files == [] and len(kept_files()) == 2


def test_the_preview_is_exactly_what_goes_and_all_of_it_is_logged(coder, admin, client_for, settings, tmp_path):
    def on_disk():
        return {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}

    settings.MEDIA_ROOT, pages = tmp_path / "files", client_for(admin)
    pages.post("/charts/new/", {"file": SimpleUploadedFile("letter.txt", b"Gout."), "patient_id": "P1"})
    done = imported(coder, {"done.csv": TABLE, "unrelated.txt": "Flu."})
    stale = pages.post("/erase/", {"patient_id": "P1"}).context["plan"]
    waiting = previewed(coder, {"waiting.csv": "id,mrn,text\nA9,P1,Gout.\n", "beside.txt": "Croup."})
    before = on_disk()

    refusal = pages.post("/erase/", {"patient_id": "P1", "confirm": stale.digest})
    plan = refusal.context["plan"]
    assert "nothing was deleted" in refusal.text and on_disk() == before
    assert plan.files == [
        "letter.txt, uploaded as chart letter",
        f"done.csv, of {done}",
        f"waiting.csv, of {waiting}",
        f"beside.txt, of {waiting}",
        f"The report of {done}",
        f"The report of {waiting}",
    ]
    assert all(file in refusal.text for file in plan.files)
    pages.post("/erase/", {"patient_id": "P1", "confirm": plan.digest})
    assert len(before - on_disk()) == len(plan.files) and kept_files() == ["unrelated.txt"]
    assert AccessRecord.objects.filter(action="delete").count() == len(plan.files) + len(plan.charts) == 9


def test_a_model_that_learned_from_a_deleted_patient(three_charts, admin, client_for, tiny_model):
    pages, file = client_for(admin), tiny_model(1)
    taught = register_model(actor=None, path=file, fingerprint="1", trained_on=[(0, "P1")])
    clean = register_model(actor=None, path=tiny_model(2), fingerprint="2")
    for version in (taught, clean):
        activate(actor=None, version=version)
    erasure.erase(actor=admin, patient_id="P1")

    for path in (f"/models/{taught.pk}/activate/", "/models/roll-back/"):
        assert "has since been deleted" in pages.post(path, {"to": taught.pk}).text and active_version() == clean
    assert "cannot be downloaded" in pages.get(f"/models/{taught.pk}/download/", follow=True).text
    assert "Activate another model first" in pages.post(f"/models/{clean.pk}/remove/", follow=True).text

    pages.post(f"/models/{taught.pk}/remove/")
    assert not Path(taught.file.path).exists() and previous_version() is None
    assert "has been removed" in pages.post(f"/models/{taught.pk}/activate/", {"confirmed": "yes"}, follow=True).text
    with pytest.raises(InputError, match="was removed"):
        register_model(actor=None, path=file)
