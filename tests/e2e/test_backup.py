import itertools
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.stack import Stack

NOTE = "Ménière's disease 🩺\r\nDischarge diagnoses: pneumonia, atrial fibrillation."
CHECK_RESTORED = """
from django.core.files.storage import default_storage
from django.db import DatabaseError
from coding_app.accounts.models import AccessRecord
from coding_app.charts.models import Chart
for chart in Chart.objects.filter(external_id__startswith="DURING-"):
    assert default_storage.open(chart.original).read().decode() == chart.text
try:
    AccessRecord.objects.all().delete()
except DatabaseError as error:
    print(error)
"""


def export(stack):
    options = ["--format", "jsonl", "--with-text", "--state", "all", "--search", "BACKUP-"]
    return stack.manage("export_charts", *options).stdout


def keep_uploading(stack, started, stop):
    api = stack.api("cora")
    for number in itertools.count():
        api.post(
            "/api/v1/files", files={"file": (f"DURING-{number}.txt", f"Pneumonia, day {number}.")}
        ).raise_for_status()
        started.set()
        if stop.wait(0.2):
            return


@pytest.fixture(scope="module")
def backup(stack, tmp_path_factory):
    """Taken while files are being uploaded and scored."""
    api, path = stack.api(), tmp_path_factory.mktemp("backup") / "coder.zip"
    for name in ("BACKUP-1", "BACKUP-2"):
        api.post("/api/v1/charts", json={"id": name, "text": NOTE, "codes": ["018.82"], "discharge_date": "2014-12-25"})
        stack.wait_until_scored(name)
    for decision in [{"action": "accept", "code": "486"}, {"action": "reject", "code": "018.82", "reason": "=No"}]:
        api.post("/api/v1/decisions/BACKUP-1", json=decision).raise_for_status()
    api.post("/api/v1/queue/hold", json={"id": "BACKUP-1", "reason": "A question."}).raise_for_status()
    started, stop = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as pool:
        uploader = pool.submit(keep_uploading, stack, started, stop)
        try:
            started.wait(120)
            stack.manage("backup", path)
        finally:
            stop.set()
        uploader.result()
    return path


@pytest.mark.slow
def test_a_backup_moves_to_postgresql_and_back_with_identical_exports_and_suggestions(
    stack, backup, postgres, tmp_path
):
    on_postgres = Stack(tmp_path / "postgres", env={"DATABASE_URL": postgres.create_database()})
    on_postgres.manage("restore", backup)
    on_postgres.tokens = stack.tokens
    try:
        on_postgres.start()
        assert on_postgres.wait_until_scored("BACKUP-1") == stack.wait_until_scored("BACKUP-1")
        for installation in (stack, on_postgres):
            installation.api().post("/api/v1/charts", json={"id": "AFTER-BACKUP", "text": NOTE}).raise_for_status()
        after = [installation.wait_until_scored("AFTER-BACKUP")["suggestions"] for installation in (stack, on_postgres)]
        assert after[0] == after[1] != []
        on_postgres.manage("backup", tmp_path / "again.zip")
    finally:
        on_postgres.stop()
    on_sqlite = Stack(tmp_path / "sqlite")
    on_sqlite.manage("restore", tmp_path / "again.zip")

    original = export(stack)
    assert len(original.splitlines()) == 2 and "=No" in original
    for restored in (on_postgres, on_sqlite):
        assert export(restored) == original
        assert "append-only" in restored.python(CHECK_RESTORED)


@pytest.mark.slow
def test_restoring_never_overwrites(stack, backup):
    assert "not empty" in stack.manage("restore", backup, check=False).stderr
    assert backup.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_a_damaged_or_newer_backup_restores_nothing(backup, tmp_path):
    with zipfile.ZipFile(backup) as archive:
        last_file = [member for member in archive.infolist() if member.filename.startswith("files/")][-1]
        manifest = json.loads(archive.read("manifest.json"))
    damaged = bytearray(backup.read_bytes())
    damaged[last_file.header_offset + len(last_file.FileHeader()) + 2] ^= 0xFF
    (tmp_path / "damaged.zip").write_bytes(damaged)
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({**manifest, "migrations": [["charts", "9999_future"]]}))

    empty = Stack(tmp_path)
    assert "newer version" in empty.manage("restore", "newer.zip", check=False).stderr
    assert "damaged" in empty.manage("restore", "damaged.zip", check=False).stderr
    assert not [path for path in empty.data_dir.glob("files/**/*") if path.is_file()]
    assert "Restored" in empty.manage("restore", backup).stdout
