from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import count

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

import sampler
from coding_app.accounts.models import AccessRecord
from coding_app.charts.models import State
from coding_app.common.errors import InputError
from coding_app.demo.generator import generate_charts
from coding_app.jobs import running, sweeper
from coding_app.jobs.models import Job
from coding_app.operations import erasure
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import active_version
from coding_app.training import services
from coding_app.training.corpus import load_corpus
from coding_app.training.models import Report, Retraining, workspaces
from coding_app.training.pipeline import STEP_JOB, remove_stale_workspaces, run_step
from coding_app.training.progress import progress_of
from coding_app.training.schedule import retrain_if_due
from tests.support.jobs import run_jobs
from tests.training.support import QUICK, add_charts, retrain


@pytest.fixture
def prepared(history, admin):
    """A retraining whose chain is waiting for a worker."""
    retraining = services.start_retraining(actor=admin, training_settings=QUICK)
    run_jobs("training", limit=1)
    retraining.refresh_from_db()
    assert retraining.state == Retraining.State.TRAINING
    assert any(retraining.folder.iterdir())
    return retraining


def run_next(*, at_sweep, then):
    """Run the next job, and call `then` as it reports that sweep."""
    reports = count(1)
    return running.run(
        running.claim_next("training", "test"), shutting_down=lambda: next(reports) == at_sweep and then()
    )


def test_a_retraining_makes_an_inactive_version_with_its_origin_and_a_report(history, admin):
    version = retrain(admin, replace(QUICK, seed=7))
    assert not any(workspaces().iterdir())
    assert (version.author, version.seed, version.method, version.is_demo) == (admin, 7, "hslda", False)
    assert len(version.fingerprint) == 64
    corpus = load_corpus(is_demo=False)
    assert {row.chart_id for row in version.trained_on.all()} == {member.chart_id for member in corpus.training}
    run_jobs("training")
    figures = version.reports.get().figures
    assert figures["charts"] == len(corpus.held_out)
    assert figures["figures"]["candidate"]["map"]["low"] > figures["figures"]["frequency"]["map"]["high"]
    assert active_version() is None
    assert AccessRecord.objects.filter(username="ada", detail="started").exists()


def test_demo_charts_make_a_model_that_is_marked_everywhere(admin, client_for):
    add_charts(generate_charts(100), is_demo=True)
    version = retrain(admin)
    run_jobs("training")
    assert version.is_demo
    client = client_for(admin)
    assert "held-out synthetic charts" in client.get(f"/models/{version.pk}/").text
    assert f"Model {version.pk} (demo)" in client.get("/models/").text


def test_every_job_delivered_twice_makes_one_model(history):
    services.start_retraining(actor=None, training_settings=QUICK)
    while job := running.claim_next("training", "test"):
        assert running.run(job) is None
        assert running.run(job) is None
    assert ModelVersion.objects.count() == Report.objects.count() == 1
    assert Job.objects.filter(kind=STEP_JOB).count() == 3


@pytest.mark.parametrize("jobs_before", [0, 1, 2], ids=["prepare", "train", "assemble"])
def test_a_second_copy_that_overtakes_the_first_makes_one_model(history, jobs_before):
    services.start_retraining(actor=None, training_settings=QUICK)
    run_jobs("training", limit=jobs_before)
    job = running.claim_next("training", "test")
    copies = []

    class Overtaken:
        def progress(self, fraction):
            if not copies:
                copies.append(running.run(job))

    try:
        run_step(Overtaken(), **job.arguments)
    except running.Cancelled:
        assert Retraining.objects.get().state == Retraining.State.DONE
    run_jobs("training", limit=2 - jobs_before)
    assert copies == [None]
    assert ModelVersion.objects.count() == Report.objects.count() == 1
    assert Job.objects.filter(kind=STEP_JOB).count() == 3
    assert not any(workspaces().iterdir())


def test_a_stopped_step_resumes_from_its_checkpoint_and_gives_the_same_model(prepared, monkeypatch):
    monkeypatch.setattr(sampler, "HSLDA", partial(sampler.HSLDA, checkpoint_seconds=0))
    run_next(at_sweep=30, then=lambda: True)
    assert prepared.steps.get(stage="training").job.state == Job.State.PENDING
    run_next(at_sweep=15, then=lambda: pytest.fail("it started again from the first sweep"))
    run_jobs("training", limit=1)
    prepared.refresh_from_db()
    fractions = [fraction for fraction, _ in prepared.steps.get(stage="training").trace]
    assert fractions == sorted(set(fractions))
    assert len(fractions) > 10
    assert retrain() == prepared.version, "the same bytes give the same version"


def test_cancelling_a_running_step_leaves_no_model_and_no_workspace(prepared, admin, monkeypatch):
    monkeypatch.setattr(running, "PROGRESS_INTERVAL_SECONDS", 0)
    run_next(at_sweep=5, then=lambda: services.cancel_retraining(actor=admin, retraining=prepared))
    job = prepared.steps.get(stage="training").job
    assert job.state == Job.State.CANCELLED
    assert job.progress < 0.5
    assert run_jobs("training") == 0
    assert not ModelVersion.objects.exists()
    assert not prepared.folder.exists()
    with pytest.raises(InputError, match="already ended"):
        services.cancel_retraining(actor=admin, retraining=prepared)
    assert retrain() is not None


def test_cancelling_a_waiting_retraining(prepared, admin, client_for, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        page = client_for(admin).post(f"/models/retrainings/{prepared.pk}/cancel/", follow=True)
    assert "No model was made" in page.text
    assert run_jobs("training") == 0
    assert not prepared.folder.exists()


def test_only_one_retraining_runs_at_a_time(prepared, admin):
    with pytest.raises(InputError, match="already under way"):
        services.start_retraining(actor=admin)


def test_a_lost_workspace_fails_the_retraining_with_its_cause(prepared, admin, client_for):
    (prepared.folder / prepared.snapshot).rename(prepared.folder / "elsewhere")
    run_jobs("training")
    assert "same data folder" in client_for(admin).get("/models/").text
    assert Retraining.objects.get().state == Retraining.State.FAILED
    remove_stale_workspaces()
    assert not prepared.folder.exists()


def test_old_jobs_can_be_pruned_while_retrainings_and_reports_point_to_theirs(history):
    retrain(report=False)
    Job.objects.update(finished_at=timezone.now() - timedelta(days=400))
    sweeper.prune()
    assert Job.objects.count() == 4


def test_the_sweeper_spares_a_workspace_in_use(prepared):
    remove_stale_workspaces()
    assert prepared.folder.exists()


def test_erasing_a_training_chart_stops_the_retraining(prepared, django_capture_on_commit_callbacks, monkeypatch):
    monkeypatch.setattr(erasure, "_flush_write_ahead_log", lambda: None)  # It cannot run in the test's transaction.
    corpus = load_corpus(is_demo=False)
    with django_capture_on_commit_callbacks(execute=True):
        erasure.erase(actor=None, chart_id=corpus.held_out[0].external_id)
    assert prepared.folder.exists()
    with django_capture_on_commit_callbacks(execute=True):
        assert erasure.erase(actor=None, chart_id=corpus.training[0].external_id).retrainings == [prepared]
    assert not prepared.folder.exists()
    assert Retraining.objects.get().state == Retraining.State.CANCELLED


def test_the_progress_page_shows_time_left_and_the_trace(prepared, admin, client_for):
    run_next(at_sweep=20, then=lambda: True)
    Job.objects.update(started_at=timezone.now() - timedelta(minutes=9), progress=0.5)
    progress = progress_of(list(prepared.steps.all()))
    assert (progress.fraction, progress.time_left) == (pytest.approx(0.35), "About 17 minutes left")
    page = client_for(admin).get(prepared.get_absolute_url()).text
    assert "35% done" in page
    assert "<polyline" in page
    assert "No training worker" in page


def test_the_schedule_makes_one_candidate_after_enough_finished_charts(history, admin):
    first = retrain(admin, report=False)
    services.set_schedule(actor=admin, after_charts=3)
    charts = list(history.values_list("pk", flat=True))
    history.filter(pk__in=charts[:2]).update(state=State.FINISHED, finished_at=timezone.now())
    retrain_if_due()
    assert Retraining.objects.count() == 1
    history.filter(pk__in=charts[2:9]).update(state=State.FINISHED, finished_at=timezone.now(), codes=["486"])
    for _ in range(2):
        retrain_if_due()
        run_jobs("training", limit=3)
    scheduled, _ = Retraining.objects.all()
    assert scheduled.version != first
    assert (scheduled.author, scheduled.version.training_settings) == (None, first.training_settings)
    assert active_version() is None


def test_the_form_passes_advanced_settings_on_and_refuses_bad_ones(history, admin, client_for):
    client = client_for(admin)
    assert "topics must" in client.post("/models/retrain/", {"topics": 0}).text.lower()
    assert not Retraining.objects.exists()
    client.post("/models/retrain/", {"method": "slda", "mu": "0", "absent_labels": "unobserved", "sigma": ""})
    chosen = Retraining.objects.get().training_settings
    assert [chosen[name] for name in ("method", "mu", "absent_labels", "sigma")] == [
        "slda",
        0,
        "unobserved",
        QUICK.sigma,
    ]


@pytest.mark.parametrize(
    ("service", "arguments"),
    [
        (services.start_retraining, {}),
        (services.cancel_retraining, {"retraining": None}),
        (services.set_schedule, {"after_charts": 1}),
        (services.request_report, {"version": None}),
        (services.activate_version, {"version": None}),
        (services.upload_model, {"file": None}),
    ],
)
def test_only_admins_change_models(auditor, service, arguments):
    with pytest.raises(PermissionDenied):
        service(actor=auditor, **arguments)


def test_the_page_of_a_retraining_that_has_stopped_offers_no_cancel(prepared, admin, client_for):
    pages = client_for(admin)
    services.cancel_retraining(actor=admin, retraining=prepared)
    assert pages.get(prepared.get_absolute_url(), headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "Cancel retraining" not in pages.get(prepared.get_absolute_url()).text
