"""What a corpus audit takes from a coded chart's scores. No Django."""

from coding_app.encounter import Case
from coding_app.engine.models import Model
from coding_app.engine.results import CodeScore, Flag, Scores

_EVEN = 0.5


def doubtful_codes(scores: Scores) -> list[CodeScore]:
    """Assigned codes that are more likely wrong than right. One that the model knows nothing about is not doubted."""
    return [
        score
        for score in scores.assigned
        if score.probability is not None and score.probability < _EVEN and Flag.CANNOT_ASSESS not in score.flags
    ]


def benefit_of_the_doubt(model: Model, case: Case, score: CodeScore) -> float:
    """Orders doubtful codes, lowest first: the probability, divided by one more than the other charts with the code.

    A low probability for a code that the model has hardly seen says more about the model than about the chart.
    """
    others = int(model.fit.code_counts[model.system.index[score.code]]) - (model.fold_of(case) is not None)
    return (score.probability or 0) / (max(others, 0) + 1)


def missing_codes(scores: Scores) -> list[CodeScore]:
    return [score for score in scores.suggestions if Flag.MISSING in score.flags]
