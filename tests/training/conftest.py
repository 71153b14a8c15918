import shutil

import pytest

from coding_app.demo.generator import generate_charts
from coding_app.registry.services import activate
from coding_app.training.models import workspaces
from tests.support.trees import small_tree
from tests.training.support import add_charts, retrain


@pytest.fixture(autouse=True)
def _empty_workspaces():
    shutil.rmtree(workspaces(), ignore_errors=True)


@pytest.fixture(autouse=True)
def _small_tree(monkeypatch):
    monkeypatch.setattr("coding_app.training.pipeline.load_code_system", lambda name: small_tree())


@pytest.fixture
def history(db):
    """Synthetic charts that stand for a hospital's own."""
    return add_charts(generate_charts(120))


@pytest.fixture
def active(history):
    version = retrain(report=False)
    activate(actor=None, version=version)
    return version
