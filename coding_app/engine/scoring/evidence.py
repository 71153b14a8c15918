"""What the engine has worked out about one chart, and the evidence for each code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Floats, Integers
from coding_app.engine.ranking import Candidates
from coding_app.engine.reading import ParsedNote
from coding_app.engine.results import Span
from coding_app.engine.signals import Mentions, Opinion

MOST_SPANS = 8
FAINT, CLEAR = 0.08, 0.3  # Qualities of a mention: worth showing, and worth reasoning from.
SHOWN_SHARE = 0.6  # Of the quality of the code's best mention.
PLAINLY_NAMED = 0.55


@dataclass
class Evidence:
    """The wording behind the probabilities. A candidate is an index into `candidates.nodes`."""

    note: ParsedNote
    opinions: list[Opinion]
    mentions: Mentions
    candidates: Candidates
    text_probabilities: Floats  # Before the chart's own codes are taken into account.

    def feature(self, name: str, candidate: int) -> float:
        return float(self.candidates.features[name][candidate])

    def is_clear(self, candidate: int) -> bool:
        return self.feature("quality", candidate) >= CLEAR and not self.feature("is_denied", candidate)

    def shown(self, candidate: int) -> list[Span]:
        """What supports a code, or else where it is denied."""
        if spans := self.supporting(candidate):
            return spans
        denial = self.denial(candidate, whole_sentence=False)
        return [denial] if denial else []

    def supporting(self, candidate: int) -> list[Span]:
        """The strongest mentions, in the order of the note. If none is clear, another signal's spans come first."""
        if not self.is_clear(candidate):
            node = int(self.candidates.nodes[candidate])
            for opinion in self.opinions:
                if spans := opinion.spans(node, self.note):
                    return spans
        if self.feature("is_denied", candidate):
            return []
        least = max(FAINT, SHOWN_SHARE * self.feature("present_quality", candidate))
        rows = [row for row in self._rows[candidate] if self._quality[row] >= least and self._is_present[row]]
        strongest = sorted(rows, key=lambda row: -self._quality[row])[:MOST_SPANS]
        return [self._span(row) for row in sorted(strongest)]

    def denial(self, candidate: int, *, whole_sentence: bool) -> Span | None:
        """Where the note names the condition only to deny it, fear it, or give it to a relative."""
        rows = [row for row in self._rows[candidate] if not self._is_present[row] and self._quality[row] >= CLEAR]
        if not rows or not self.feature("is_denied", candidate):
            return None
        row = max(rows, key=lambda row: (self.mentions.facts.assertion[row], self._quality[row]))
        if whole_sentence:
            return self.note.sentence_around(self.mentions.first[row], self.mentions.facts.assertion[row])
        return self._span(row)

    def absent_conditions(self) -> list[Span]:
        """Every condition that is clearly named and not the patient's, without overlaps."""
        mentions = self.mentions
        rows = np.flatnonzero(mentions.is_whole & ~mentions.facts.is_present & (mentions.quality >= PLAINLY_NAMED))
        spans: list[Span] = []
        covered = -1
        rows = rows[np.lexsort((-mentions.last[rows], mentions.first[rows]))]
        for first, last, said in np.take([mentions.first, mentions.last, mentions.facts.assertion], rows, 1).T.tolist():
            if first > covered:
                spans.append(self.note.span(first, last, said))
                covered = last
        return spans

    def _span(self, row: int) -> Span:
        return self.note.span(self.mentions.first[row], self.mentions.last[row], self.mentions.facts.assertion[row])

    @cached_property
    def _rows(self) -> list[range]:
        starts, ends = (np.searchsorted(self.mentions.node, self.candidates.nodes + step).tolist() for step in (0, 1))
        return list(map(range, starts, ends))

    @cached_property
    def _quality(self) -> list[float]:
        return self.mentions.quality.tolist()

    @cached_property
    def _is_present(self) -> list[bool]:
        return self.mentions.is_present.tolist()


@dataclass
class Assessment:
    """The arrays run parallel to `nodes`, which is sorted. A model of topics alone has no evidence."""

    nodes: Integers
    probabilities: Floats
    hslda: Floats
    examples: NDArray[np.int32]  # Training charts with the code.
    evidence: Evidence | None = None
