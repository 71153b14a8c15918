"""What every released version wrote must still open."""

import io
import json
import shutil
from zipfile import ZipFile

import pytest
from django.core.management import call_command

from tests.support.stack import Stack
from tests.upgrade.make_fixtures import EXPORT, FIXTURES, NOTE, SCORES

released = pytest.mark.parametrize("fixture", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)

# A form's "Code status:" line is no part of the allergies above it.
_CODE_STATUS = '"start": 120, "end": 138, "status": "affirmed", "section": '
CORRECTED_READINGS = {_CODE_STATUS + '"allergies"': _CODE_STATUS + '"other"'}


def keeps(new, old):
    """A later version may add fields, but must keep the old ones' values."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == (pytest.approx(old, rel=1e-3) if isinstance(old, float) else old)


def assert_exports_as_before(stack, fixture):
    now, then = stack.manage(*EXPORT).stdout, (fixture / "export.jsonl").read_text()
    assert keeps(*([json.loads(line) for line in lines.splitlines()] for lines in (now, then)))


@released
@pytest.mark.slow
def test_its_data_folder_opens_and_work_goes_on(fixture, tmp_path):
    stack = Stack(tmp_path)
    shutil.copytree(fixture / "data", stack.data_dir)
    assert_exports_as_before(stack, fixture)
    stack.tokens["cody"] = stack.manage("create_token", "cody").stdout.strip()
    try:
        stack.start()
        pages = stack.signed_in("ada")
        assert {pages.get(path).status_code for path in ["/", "/models/", "/audits/1/", "/charts/6/"]} == {200}
        owners = {chart["id"]: chart["assignee"] for chart in stack.api().get("/api/v1/charts").json()["items"]}
        assert [owners[name] for name in ("FINISHED", "HELD", "OPEN")] == ["cody"] * 3
        assert "chart HELD" in pages.get("/access-log/?patient=SYNTHETIC-1&action=import").text
        [patient] = stack.api().get("/api/v1/charts?state=history&limit=1").json()["items"]
        assert "h.jsonl, of import 1" in pages.post("/erase/", data={"patient_id": patient["patient_id"]}).text
        assert stack.api().post("/api/v1/decisions/OPEN", json={"action": "undo"}).json()["codes"] == ["428.0", "486"]
        again = {"id": "HELD", "text": NOTE, "codes": ["428.0"], "age": 70, "sex": "F", "patient_id": "SYNTHETIC-1"}
        assert stack.api().post("/api/v1/charts", json=again).status_code == 200
        assert stack.api().post("/api/v1/charts", json=again | {"age": 71}).status_code == 409
        stack.api().post("/api/v1/charts", json={"id": "NEW", "text": NOTE})
        assert "486" in [suggestion["code"] for suggestion in stack.wait_until_scored("NEW")["suggestions"][:5]]
    finally:
        stack.stop()


@released
def test_its_backup_restores(fixture, tmp_path):
    stack = Stack(tmp_path)
    with ZipFile(shutil.copy(fixture / "backup-without-files.zip", tmp_path / "backup.zip"), "a") as backup:
        for file in fixture.glob("data/files/*/*"):
            backup.write(file, file.relative_to(fixture / "data"))
    stack.manage("restore", "backup.zip")
    assert_exports_as_before(stack, fixture)


@released
def test_its_model_file_gives_the_scores_that_it_gave(fixture):
    [model] = fixture.glob("data/files/models/*")
    pinned, output = SCORES / fixture.name, io.StringIO()
    call_command("suggest", pinned / "charts.jsonl", "--model", model, "--format", "jsonl", stdout=output)
    lines = zip(output.getvalue().splitlines(), (pinned / "scores.jsonl").read_text().splitlines(), strict=True)
    for now, then in lines:
        for misread, corrected in CORRECTED_READINGS.items():
            then = then.replace(misread, corrected)
        assert keeps(json.loads(now), json.loads(then)), json.loads(then)["id"]


@pytest.mark.django_db
def test_every_change_to_a_table_has_its_migration():
    output = io.StringIO()
    call_command("makemigrations", "--check", "--dry-run", stdout=output)
    assert "No changes detected" in output.getvalue()
