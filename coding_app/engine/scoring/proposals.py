"""What the guidelines add to a chart's scores: each code's rules and indicator, and the principal diagnosis."""

from collections.abc import Sequence

from coding_app.engine.results import CodeScore
from coding_app.engine.signals import Ruling

LEAST_PRINCIPAL = 0.25
PROBABILITY_WEIGHT = 4  # Beside the claims of `guidelines.sequence`.


def annotate(score: CodeScore, ruling: Ruling) -> None:
    if advice := ruling.advice.get(ruling.system.index[score.code]):
        score.rules = advice.citations
        score.condition = advice.condition
        score.index_path = advice.index_path
        score.poa, score.poa_reason = advice.poa, advice.poa_reason


def propose_principal(scores: Sequence[CodeScore], ruling: Ruling) -> tuple[str | None, str]:
    """The code and the reason, if any finding is likely enough."""
    claims = []
    for score in scores:
        advice = ruling.advice.get(ruling.system.index[score.code])
        probability = score.probability or 0
        if advice and advice.stands and probability >= LEAST_PRINCIPAL:
            claims.append((advice.claim + PROBABILITY_WEIGHT * probability, score.code, advice.claim_reason))
    strength, code, reason = max(claims, default=(0, None, ""))
    return (code, reason) if strength > 0 else (None, "")
