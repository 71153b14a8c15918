"""Boosted trees: fitting them with LightGBM, and reading them quickly."""

from coding_app.engine.boosting.fitting import Examples, fit_rankers
from coding_app.engine.boosting.trees import Ranker

__all__ = ["Examples", "Ranker", "fit_rankers"]
