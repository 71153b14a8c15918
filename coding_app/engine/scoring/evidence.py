"""What the engine has worked out about one chart, and the evidence for each code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Floats, Integers
from coding_app.engine.ranking.candidates import Candidates
from coding_app.engine.reading.cues import Assertion
from coding_app.engine.reading.note import Note
from coding_app.engine.results import Span
from coding_app.engine.signals.wording.mentions import Mentions
from coding_app.engine.signals.wording.observation import Observation

MOST_SPANS = 8
FAINT, CLEAR = 0.08, 0.3  # Qualities of a mention: worth showing, and worth reasoning from.


@dataclass
class Evidence:
    """The wording behind the probabilities. A place is an index into `candidates.nodes`."""

    note: Note
    seen: Observation
    candidates: Candidates
    text_probabilities: Floats  # Before the chart's own codes are taken into account.

    @property
    def mentions(self) -> Mentions:
        return self.seen.wording.mentions

    def feature(self, name: str, place: int) -> float:
        return float(self.candidates.features[name][place])

    def is_clear(self, place: int) -> bool:
        return self.feature("quality", place) >= CLEAR and not self.feature("is_denied", place)

    def supporting(self, place: int) -> list[Span]:
        """The strongest mentions, in the order of the note; or else a phrase learned from coded charts."""
        rows = []
        if not self.feature("is_denied", place):
            least = max(FAINT, 0.6 * self.feature("present_quality", place))
            rows = [row for row in self._rows[place] if self._quality[row] >= least and self._is_present[row]]
        phrase, phrases = self.candidates.phrase[place], self.seen.phrases
        if phrase >= 0 and not self.is_clear(place):
            return [self.note.span(phrases.first[phrase], phrases.last[phrase], phrases.assertion[phrase])]
        return [self._span(row) for row in sorted(sorted(rows, key=lambda row: -self._quality[row])[:MOST_SPANS])]

    def denial(self, place: int, *, whole_sentence: bool) -> Span | None:
        """Where the note names the condition only to deny it, fear it, or give it to a relative."""
        rows = [row for row in self._rows[place] if not self._is_present[row] and self._quality[row] >= CLEAR]
        if not rows or not self.feature("is_denied", place):
            return None
        row = max(rows, key=lambda row: (self.mentions.assertion[row], self._quality[row]))
        if whole_sentence:
            return self.note.sentence_around(self.mentions.first[row], self.mentions.assertion[row])
        return self._span(row)

    def absent_conditions(self) -> list[Span]:
        """Every condition that is clearly named and not the patient's, without overlaps."""
        mentions = self.mentions
        rows = np.flatnonzero(mentions.is_whole & (mentions.assertion >= Assertion.FAMILY) & (mentions.quality >= 0.55))
        spans: list[Span] = []
        covered = -1
        rows = rows[np.lexsort((-mentions.last[rows], mentions.first[rows]))]
        for first, last, said in np.take([mentions.first, mentions.last, mentions.assertion], rows, 1).T.tolist():
            if first > covered:
                spans.append(self.note.span(first, last, said))
                covered = last
        return spans

    def _span(self, row: int) -> Span:
        return self.note.span(self.mentions.first[row], self.mentions.last[row], self.mentions.assertion[row])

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
