import errno
import os
import sqlite3
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from coding_app.charts.models import Chart, State
from coding_app.charts.services import create_chart
from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.engine.scoring.scorer import Scorer
from coding_app.jobs.models import Job, Queue, Worker
from coding_app.jobs.sweeper import bury_worker
from coding_app.operations.backups import back_up
from coding_app.operations.checks import check_servers
from coding_app.operations.tasks import tidy
from coding_app.registry.services import activate, register_model
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.django_db


def test_healthz_names_what_is_not_ready(client, tiny_model, monkeypatch):
    def health():
        response = client.get("/healthz")
        return response.status_code, response.json()["not_ready"]

    assert health() == (503, ["worker", "model"])
    activate(actor=None, version=register_model(actor=None, path=tiny_model()))
    Worker.objects.bulk_create(Worker(name="worker", queue=queue) for queue in Queue)
    assert health() == (200, [])
    Worker.objects.filter(queue=Queue.SCORING).update(seen_at=timezone.now() - timedelta(minutes=1))
    assert health() == (503, ["worker"])

    def database_is_down(*_):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr("django.db.backends.utils.CursorWrapper.execute", database_is_down)
        assert health() == (503, ["database"])


def test_metrics_are_for_admins_and_the_scrapers_token(client, client_for, admin, coder, settings):
    assert client.get("/metrics", headers={"authorization": "Bearer "}).status_code == 403
    assert client_for(coder).get("/metrics").status_code == 403
    assert client_for(admin).get("/metrics").status_code == 200

    now, settings.METRICS_TOKEN = timezone.now(), "the scraper's token"
    Job.objects.create(queue="scoring", run_after=now - timedelta(minutes=10))
    Job.objects.create(queue="scoring", state="done", created_at=now - timedelta(seconds=4), finished_at=now)
    text = client.get("/metrics", headers={"authorization": "Bearer the scraper's token"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    scoring = {sample.name: sample.value for sample in samples if sample.labels.get("queue") == "scoring"}
    assert scoring["coder_queue_depth"] == 1 and scoring["coder_job_latency_seconds"] == 4
    assert scoring["coder_oldest_job_age_seconds"] >= 600
    assert {"route": "/metrics", "status": "200"} in [
        s.labels for s in samples if s.name == "coder_request_seconds_count"
    ]


@pytest.mark.parametrize("button", ["job", "chart"])
def test_a_chart_that_crashes_scoring_is_set_aside_shown_and_retried(
    admin, client_for, tiny_model, monkeypatch, button
):
    activate(actor=None, version=register_model(actor=None, path=tiny_model()))
    score = Scorer.score

    def crash_on_one(self, cases, **options):
        assert "POISON" not in [case.id for case in cases]
        return score(self, cases, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "score", crash_on_one)
        poison, _ = create_chart(actor=admin, chart=Case.of("POISON", "Pneumonia."))
        create_chart(actor=admin, chart=Case.of("FINE", "Pneumonia."))
        run_jobs(crashes_ok=True)
    assert dict(Chart.objects.values_list("external_id", "state")) == {"POISON": State.SET_ASIDE, "FINE": State.OPEN}

    page = client_for(admin).get("/status/").text
    job = Job.objects.filter(state=Job.State.FAILED).first()
    path = f"/status/jobs/{job.pk}/retry/" if button == "job" else f"/status/charts/{poison.pk}/retry/"
    assert "POISON" in page and "AssertionError in crash_on_one" in page and path in page
    client_for(admin).post(path)
    run_jobs()
    assert Chart.objects.get(pk=poison.pk).scored


def sqlite_runs_out_of_space(*_, **__):
    database = sqlite3.connect(":memory:")
    database.execute("PRAGMA max_page_count = 1")
    database.execute("CREATE TABLE one_too_many (x)")


def file_runs_out_of_space(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("failure", [sqlite_runs_out_of_space, file_runs_out_of_space])
def test_a_full_disk_is_told_plainly_even_from_a_middleware(coder, monkeypatch, failure):
    client = Client(raise_request_exception=False)
    client.force_login(coder)
    monkeypatch.setattr("django.contrib.sessions.backends.db.SessionStore.save", failure)
    response = client.get("/profile/")
    assert response.status_code == 507 and "disk is full" in response.text


@pytest.mark.parametrize(
    ("database", "redis", "expected"),
    [
        ({"HOST": ""}, "redis://127.0.0.1", []),
        ({"HOST": "db.example", "OPTIONS": {"sslmode": "verify-full"}}, "rediss://:secret@cache.example", []),
        ({"HOST": "db.example"}, "redis://cache.example", ["coder.E001", "coder.E002"]),
        ({"ENGINE": "django.db.backends.sqlite3"}, "redis+socket:///run/redis.sock", ["coder.W001"]),
    ],
)
def test_the_deployment_checks(monkeypatch, database, redis, expected):
    class Settings:
        DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "OPTIONS": {}, **database}}
        BROKER = type("Broker", (), {"url": redis})

    monkeypatch.setattr("coding_app.operations.checks.settings", Settings)
    assert [message.id for message in check_servers()] == expected


def test_tidying_removes_only_what_was_abandoned(settings, tmp_path):
    settings.SCRATCH_DIR = settings.MEDIA_ROOT = tmp_path
    (tmp_path / "tmp-backup-killed").mkdir()
    for name in ("tmp-backup-killed/note", ".partial-killed", "stored", "tmp-in-use"):
        (tmp_path / name).touch()
    for name in ("tmp-backup-killed", ".partial-killed", "stored"):
        os.utime(tmp_path / name, (0, 0))
    tidy()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["stored", "tmp-in-use"]


def test_a_stopped_worker_stays_on_the_page_as_stopped(client_for, admin):
    Worker.objects.create(name="ward:1", queue="scoring")
    bury_worker("ward:1")
    page = client_for(admin).get("/status/").text
    assert "ward:1" in page and ">Stopped<" in page


def test_a_button_for_what_has_gone_meanwhile_gets_a_message(client_for, admin):
    for path, words in {
        "/status/jobs/9/dismiss/": "no longer set aside",
        "/status/jobs/9/retry/": "no longer set aside",
        "/corpus-audit/9/send/": "run again meanwhile",
        "/imports/9/discard/": "discarded meanwhile",
    }.items():
        assert words in client_for(admin).post(path, follow=True).text


def test_an_upload_that_fills_the_disk_is_freed_at_once(client_for, coder, settings, tmp_path, monkeypatch):
    settings.FILE_UPLOAD_TEMP_DIR, files = tmp_path, []

    def fill_the_disk(handler, chunk, start):
        files.append(handler.file)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TemporaryFileUploadHandler, "receive_data_chunk", fill_the_disk)
    client = client_for(coder)
    client.raise_request_exception = False
    reply = client.post("/imports/", {"files": SimpleUploadedFile("large.csv", b"a" * 3_000_000)})
    assert reply.status_code == 507 and files[0].closed and list(tmp_path.iterdir()) == []


@pytest.mark.django_db
def test_a_backup_of_nothing_fails_and_names_the_database(tmp_path):
    with pytest.raises(InputError, match="nothing to back up in the .* database"):
        back_up(tmp_path / "backup.zip")
