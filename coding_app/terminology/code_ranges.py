"""Sets of codes written as the code books write them: "174 179-184 233.1-233.3"."""

from bisect import bisect_right

_AFTER_ANY_DIGIT = "~"


class CodeRanges:
    """Ranges of dotted codes, which must not overlap. Each end includes everything beneath it.

    A code that is not billable belongs to the set only if one range covers all that is beneath it.
    """

    def __init__(self, *groups: str) -> None:
        ends = sorted((part.partition("-")[0], part.rpartition("-")[2]) for group in groups for part in group.split())
        self._firsts = [first for first, _ in ends]
        self._lasts = [last for _, last in ends]

    def __contains__(self, code: str) -> bool:
        position = bisect_right(self._firsts, code) - 1
        if position < 0 or "-" in code:  # A section such as 179-189 is no diagnosis.
            return False
        last = self._lasts[position]
        return (code + _AFTER_ANY_DIGIT)[: len(last)] <= last
