"""How the starter follows the references, on a tree small enough to fit in a moment."""

import shutil

import pytest

from coding_app.common.errors import InputError
from coding_app.engine.training import starter as fitting
from coding_app.jobs.models import Job
from coding_app.registry import services, starter
from coding_app.registry.loading import model_for
from coding_app.registry.models import Activation
from tests.support.jobs import run_jobs
from tests.support.trees import small_tree

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def tree():
    return small_tree()


@pytest.fixture(autouse=True)
def small_starter(tree, stub_encoder, monkeypatch):
    monkeypatch.setattr(fitting, "load_code_system", lambda name: tree)
    monkeypatch.setattr(fitting, "everyday_wordings", lambda name: [])
    monkeypatch.setattr("coding_app.terminology.book.synonyms.CODE_SYSTEMS", ())


def start():
    starter.request_starter()
    run_jobs()
    return services.active_version()


def has_meaning(version):
    return "meaning" in model_for(version).signals


def test_a_starter_is_active_while_the_titles_are_encoded(stub_encoder, monkeypatch):
    stub_encoder()
    meanwhile, encode = [], fitting.target_vectors
    monkeypatch.setattr(
        fitting, "target_vectors", lambda *args: meanwhile.append(services.active_version()) or encode(*args)
    )
    assert has_meaning(start()) and not has_meaning(meanwhile[0])
    start()
    assert Activation.objects.count() == 2


def test_a_running_server_takes_up_a_new_encoder_once(stub_encoder):
    assert not has_meaning(start())
    starter.notice_new_references()
    assert run_jobs() == 0
    stub_encoder()
    for _ in range(2):
        starter.notice_new_references()
        run_jobs()
    assert has_meaning(services.active_version()) and Job.objects.filter(kind=starter.STARTER_JOB).count() == 2


def test_the_starters_name_changes_with_the_books(monkeypatch):
    first = fitting.starter_path("icd9cm")
    monkeypatch.setattr(fitting, "book_digest", lambda name: "abc123")
    assert fitting.starter_path("icd9cm") != first


def test_an_admins_rollback_to_the_plain_starter_stands(stub_encoder, admin):
    stub_encoder()
    start()
    plain = services.roll_back(actor=admin)
    assert start() == plain


def test_a_lost_encoder_is_named_and_the_starter_does_without_it_until_it_returns(stub_encoder, admin, client_for):
    encoder = stub_encoder()
    full = start()
    shutil.rmtree(encoder.folder)
    client = client_for(admin)
    assert "No chart can be scored. This model needs the sentence encoder stub" in client.get("/status/").text
    assert client.get("/models/").status_code == 200

    assert not has_meaning(start())
    with pytest.raises(InputError, match="Run fetch_references"):
        services.activate(actor=admin, version=full)
    stub_encoder()
    assert start() == full
