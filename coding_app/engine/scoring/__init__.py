"""A chart's suggestions, evidence and flags."""

from coding_app.engine.scoring.scorer import Scorer

__all__ = ["Scorer"]
