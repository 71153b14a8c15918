"""The few lines that a coder reads first."""

from collections.abc import Sequence

from coding_app.engine.results import CodeScore, ShortlistEntry
from coding_app.terminology import CodeSystem

MOST_LINES, FEWEST_LINES, WORTH_A_LINE = 25, 5, 0.1
MOST_ALTERNATIVES = 5
SURE = 0.5


def build_shortlist(system: CodeSystem, suggestions: Sequence[CodeScore]) -> list[ShortlistEntry]:
    """Siblings share a line, unless each has words of its own in the note. `suggestions` come best first."""
    groups: list[list[CodeScore]] = []
    by_category: dict[str, list[list[CodeScore]]] = {}
    for score in suggestions:
        siblings = by_category.setdefault(system.category(score.code), [])
        home = next((group for group in siblings if _overlap(score, group[0])), None)
        if home is None and siblings and not (score.evidence and _probability(score) >= WORTH_A_LINE):
            home = siblings[0]
        # A flagged code is never hidden, nor is one that is likely in its own right.
        if home is None or score.flags or _probability(score) >= SURE:
            groups.append(home := [])
            siblings.append(home)
        home.append(score)
    entries = sorted((_entry(system, group) for group in groups), key=lambda entry: -entry.probability)
    worthy = sum(entry.probability >= WORTH_A_LINE for entry in entries)
    sure = sum(entry.probability >= SURE for entry in entries)
    return entries[: max(FEWEST_LINES, min(worthy, MOST_LINES), sure)]


def _entry(system: CodeSystem, group: list[CodeScore]) -> ShortlistEntry:
    group = group[: MOST_ALTERNATIVES + 1]
    best, codes = _probability(group[0]), [score.code for score in group]
    # Codes that compete for the same words exclude one another, so their probabilities add.
    together = min(0.99, sum(map(_probability, group)))
    category = system.category(codes[0])
    is_open = len(group) > 1 and best < SURE <= together and _probability(group[1]) >= best / 3
    if is_open and not group[0].flags and category not in codes:
        return ShortlistEntry(category, round(together, 6), codes, choose=True)
    return ShortlistEntry(codes[0], best, codes[1:])


def _overlap(first: CodeScore, second: CodeScore) -> bool:
    return any(one.start < other.end and other.start < one.end for one in first.evidence for other in second.evidence)


def _probability(score: CodeScore) -> float:
    return score.probability or 0.0
