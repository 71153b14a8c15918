"""What the rankers are given: the candidates, each signal's features, and the chart's other codes."""

from coding_app.engine.ranking.candidates import Candidates, find_candidates, mentions_in
from coding_app.engine.ranking.context import context_features, count_code_pairs
from coding_app.engine.ranking.prior import apply_context

__all__ = ["Candidates", "apply_context", "context_features", "count_code_pairs", "find_candidates", "mentions_in"]
