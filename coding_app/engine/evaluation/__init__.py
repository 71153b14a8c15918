"""Measuring a model, alone or against another."""

from coding_app.engine.evaluation.comparison import ACTIVE, CANDIDATE, compare
from coding_app.engine.evaluation.metrics import DEPTH, ranking_figures
from coding_app.engine.evaluation.trials import evaluate

__all__ = ["ACTIVE", "CANDIDATE", "DEPTH", "compare", "evaluate", "ranking_figures"]
