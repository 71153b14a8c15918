"""What a corpus audit takes from a coded chart's scores. No Django."""

from coding_app.engine.results import CodeScore, Flag, Scores

_EVEN = 0.5


def doubtful_codes(scores: Scores) -> list[CodeScore]:
    """Assigned codes that are more likely wrong than right. One that the model knows nothing about is not doubted."""
    return [
        score
        for score in scores.assigned
        if score.probability is not None and score.probability < _EVEN and Flag.CANNOT_ASSESS not in score.flags
    ]


def missing_codes(scores: Scores) -> list[CodeScore]:
    return [score for score in scores.suggestions if Flag.MISSING in score.flags]
