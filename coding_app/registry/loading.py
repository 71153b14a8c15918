"""Models held in memory. A version's file never changes, so its name is a safe key."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING, BinaryIO, cast

from django.core.files.storage import default_storage

from coding_app.registry.models import ModelVersion

if TYPE_CHECKING:
    from coding_app.engine.models import Model
    from coding_app.engine.scoring import Scorer

_loading = threading.Lock()  # Fifty requests that arrive together should read the file once.


@lru_cache(maxsize=3)
def _model(file_name: str) -> "Model":
    from coding_app.engine.models import load_model

    with default_storage.open(file_name) as stream:
        return load_model(cast(BinaryIO, stream))


@lru_cache(maxsize=2)
def _scorer(file_name: str) -> "Scorer":
    from coding_app.engine.scoring import Scorer

    scorer = Scorer(_model(file_name))
    scorer.warm_up()
    return scorer


def model_for(version: ModelVersion) -> "Model":
    """Needs numpy alone, so pages may call it."""
    version.require_kept()
    with _loading:
        return _model(version.file.name)


def scorer_for(version: ModelVersion) -> "Scorer":
    """For workers only: it loads numba and nltk."""
    version.require_kept()
    with _loading:
        return _scorer(version.file.name)
