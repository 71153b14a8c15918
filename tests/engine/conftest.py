import pytest

from coding_app.demo.generator import generate_charts
from coding_app.encounter import Case
from coding_app.engine.models.model_file import load_model
from coding_app.engine.scoring.scorer import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training.stages import train
from coding_app.engine.training.starter import starter_path
from coding_app.terminology import load_code_system


@pytest.fixture(scope="session")
def starter():
    return Scorer(load_model(starter_path("icd9cm")))


@pytest.fixture
def read(starter):
    """The starter's scores for one text."""
    return lambda text, *codes, **patient: starter.score([Case.of("note", text, codes, **patient)], top=200)[0]


@pytest.fixture(scope="session")
def synthetic_charts():
    return generate_charts(80, seed=3)


@pytest.fixture(scope="session")
def trained(synthetic_charts):
    return train(synthetic_charts, load_code_system("icd9cm"), TrainingSettings(topics=8, sweeps=10))
