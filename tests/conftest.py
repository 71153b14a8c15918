"""Fixtures for all tests. The cast: `coder`, `other_coder`, `auditor` and `admin`, all with PASSWORD."""

import io
import os
from functools import cache
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support import PASSWORD
from tests.support.encoders import SpellingEncoder, write_stub

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("database")
        # A group runs in one process, so a file's fixtures are made once, and there is one served stack.
        item.add_marker(pytest.mark.xdist_group("stack" if _is_served(item) else item.path.stem))
    items.sort(key=lambda item: not _is_served(item))  # The longest group starts first.


def _is_served(item):
    """The slow tests are too many to take turns on one stack."""
    return "stack" in item.fixturenames and not item.get_closest_marker("slow")


def pytest_sessionfinish(session):
    """CI has everything installed, so a skip there means that a test has silently stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FAIL_ON_SKIP") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nFAIL_ON_SKIP is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Django empties SQLite's tables between tests with DELETE, which the access log would refuse."""
    if connection.vendor == "sqlite":
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            cursor.execute("DROP TRIGGER access_log_no_delete")
            cursor.execute("DROP TRIGGER disclosure_no_delete")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and sample files beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("../shared, with the public corpora and sample files, is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def references_cache(shared):
    """A second lasting cache folder, with the code books and the encoder. The first use downloads the encoder."""
    folder = Path(os.environ["CODER_CACHE_DIR"]) / "with-references"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODER_CACHE_DIR", str(folder))
        call_command("fetch_references", "--from", shared / "codebook", stdout=io.StringIO())
    return folder


@pytest.fixture
def with_references(references_cache, monkeypatch):
    """For slow tests. The references are installed once a session, and only the test that asks sees them."""
    monkeypatch.setenv("CODER_CACHE_DIR", str(references_cache))
    return references_cache


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A cache folder of the test's own. Load any code set before asking for it, or that is derived again."""
    monkeypatch.setenv("CODER_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def stub_encoder(empty_cache, tmp_path, monkeypatch):
    """`stub_encoder()` installs, in an empty cache, an encoder that knows spelling and not meaning."""
    from coding_app.engine.signals import install_encoder

    monkeypatch.setattr("coding_app.engine.signals.meaning.encoder.Encoder", SpellingEncoder)
    monkeypatch.setattr("coding_app.operations.references.encoders.Encoder", SpellingEncoder)
    return lambda: install_encoder("stub", *write_stub(tmp_path / "stub"))


@pytest.fixture
def make_user(db, django_user_model):
    return lambda name, role="coder": django_user_model.objects.create_user(name, password=PASSWORD, role=role)


@pytest.fixture
def coder(make_user):
    return make_user("cody")


@pytest.fixture
def other_coder(make_user):
    return make_user("cora")


@pytest.fixture
def auditor(make_user):
    return make_user("audrey", "auditor")


@pytest.fixture
def admin(make_user):
    return make_user("ada", "admin")


@pytest.fixture
def client_for():
    """`client_for(user)` is a test client that is signed in as that user."""

    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """`tiny_model(seed)` is the path of a real model file that is trained once. Do not change it."""
    from coding_app.demo.generator import generate_charts
    from coding_app.engine.models.model_file import save_model
    from coding_app.engine.settings import TrainingSettings
    from coding_app.engine.training.stages import train
    from coding_app.terminology import load_code_system

    @cache
    def make(seed=0, code_system="icd9cm"):
        path = tmp_path_factory.mktemp("tiny") / f"tiny-{code_system}-{seed}.hslda"
        settings = TrainingSettings(method="hslda", topics=4, sweeps=4, seed=seed, threads=1)
        save_model(train(generate_charts(20), load_code_system(code_system), settings), path)
        return path

    return make
