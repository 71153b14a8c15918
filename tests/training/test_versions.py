from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from coding_app.accounts.models import AccessRecord, Action
from coding_app.engine.evaluation.planting import doubts_of_scores
from coding_app.engine.models import model_file
from coding_app.engine.results import Thresholds
from coding_app.registry.loading import scorer_for
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import active_version
from coding_app.training.corpus import load_cases, load_corpus
from tests.support.jobs import run_jobs
from tests.training.support import QUICK, retrain

POOR = replace(QUICK, topics=2, sweeps=2)


@pytest.fixture
def client(admin, client_for):
    return client_for(admin)


def upload(client, name, content):
    return client.post("/models/upload/", {"file": SimpleUploadedFile(name, content)}, follow=True).text


def test_a_worse_model_asks_for_confirmation_and_one_click_goes_back(active, client):
    poor = retrain(training_settings=POOR)
    assert "has not been compared" in client.post(f"/models/{poor.pk}/activate/").text
    run_jobs("training")
    page = client.get(f"/models/{poor.pk}/").text
    assert f"{poor} is worse than {active}." in page
    for expected in ("Naive Bayes", "Code frequency", "Hierarchical F1", "by chapter", "ROC", "Convergence"):
        assert expected in page
    assert "did worse" in client.post(f"/models/{poor.pk}/activate/").text
    assert active_version() == active

    client.post(f"/models/{poor.pk}/activate/", {"confirmed": "yes"})
    assert active_version() == poor
    for _ in range(2):  # A double click.
        client.post("/models/roll-back/", {"to": active.pk})
        assert active_version() == active


def test_a_better_model_is_activated_at_once(history, client):
    poor = retrain(training_settings=POOR, report=False)
    client.post(f"/models/{poor.pk}/activate/")
    good = retrain()
    run_jobs("training")
    assert f"{good} is better than {poor}." in client.get(f"/models/{good.pk}/").text
    client.post(f"/models/{good.pk}/activate/")
    assert active_version() == good


def test_the_expected_flags_are_what_the_model_then_raises(active, client):
    client.post(f"/models/{active.pk}/compare/")
    run_jobs("training")
    chosen = {"missing": 35, "unsupported": 20.5}
    expected = client.get(f"/models/{active.pk}/thresholds/", chosen).context["flags"]
    assert active_version().thresholds == active.thresholds
    client.post(f"/models/{active.pk}/thresholds/", chosen)
    assert active_version().thresholds == Thresholds(0.35, 0.205)

    cases = list(load_cases(load_corpus(is_demo=False).held_out).values())
    scored = scorer_for(active).score(cases, thresholds=Thresholds(0.35, 0.205))
    kinds = [doubt.is_missing for scores in scored for doubt in doubts_of_scores(scores)]
    for kind, is_missing in (("missing", True), ("unsupported", False)):
        assert kinds.count(is_missing) > 0
        assert expected[kind]["expected"]["per_chart"] == pytest.approx(kinds.count(is_missing) / len(cases), abs=1e-3)
    assert "from 0.5 to 99.5" in client.post(f"/models/{active.pk}/thresholds/", {"missing": 101}, follow=True).text


def test_a_download_is_logged_and_can_be_uploaded_again(active, client):
    content = client.get(f"/models/{active.pk}/download/").getvalue()
    assert AccessRecord.objects.filter(action=Action.MODEL_DOWNLOAD, username="ada").count() == 1
    assert f"copy.hslda is {active}" in upload(client, "copy.hslda", content)
    assert "half.hslda is corrupt" in upload(client, "half.hslda", content[: len(content) // 2])
    assert "empty.hslda is corrupt" in upload(client, "empty.hslda", b"")
    assert ModelVersion.objects.count() == 1


def test_a_newer_file_is_refused_by_name(active, client, tmp_path, monkeypatch):
    model = model_file.load_model(active.file.open("rb"))
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        model_file.save_model(model, tmp_path / "next")
    page = upload(client, "next.hslda", (tmp_path / "next").read_bytes())
    assert f"next.hslda is a model of format {model_file.FORMAT_VERSION + 1}" in page
    assert "newer" in page


def test_a_report_without_enough_charts_says_why(active, history, client):
    history.delete()
    client.post(f"/models/{active.pk}/compare/")
    assert "Judging it on held-out charts" in client.post(f"/models/{active.pk}/compare/", follow=True).text
    run_jobs("training")
    assert "There are 0 such patients" in client.get(f"/models/{active.pk}/").text
    assert active.reports.exclude(job__state="cancelled").count() == 1, "the report that was already on its way served"
