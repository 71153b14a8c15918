"""A note as the engine sees it: tokens, each with its sentence, section and assertion."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.reading.assertions import MAY_START_A_CUE, assert_sentence
from coding_app.engine.reading.cues import Assertion
from coding_app.engine.reading.sections import Section, find_headings
from coding_app.engine.reading.sentences import sentence_ends
from coding_app.engine.reading.tokens import Tokens, tokenize
from coding_app.engine.results import Span, Status

SECTIONS = tuple(Section)
IMPLIED = {Section.HISTORY: Assertion.HISTORICAL, Section.FAMILY_HISTORY: Assertion.FAMILY}
STATUSES = [Status.__members__.get(assertion.name, Status.NEGATED).value for assertion in Assertion]
_INTRODUCTION = re.compile(
    r"\b(\d{1,3})[- ]?(?:years?[- ]old|yo|y/o|y\.o\.)\W{1,3}(?:[\w-]+,? ){0,3}?"
    r"(?:(wom[ae]n|female|girl|lady|f)|(man|male|boy|gentleman|m))\b",
    re.I,
)


@dataclass
class Note:
    """The arrays run parallel to `tokens`. A section is its place in SECTIONS."""

    text: str = field(repr=False)
    tokens: Tokens
    offsets: NDArray[np.int64]  # A row of start and end.
    sentences: NDArray[np.int64]
    sections: NDArray[np.int64]
    assertions: NDArray[np.int64]
    in_heading: NDArray[np.bool_]

    def span(self, first: int, last: int, assertion: int) -> Span:
        """The stretch from one token to another, both included."""
        section = str(SECTIONS[self.sections[first]])
        return Span(self.tokens.starts[first], self.tokens.ends[last], STATUSES[assertion], section)

    def sentence_around(self, token: int, assertion: int) -> Span:
        members = np.flatnonzero(self.sentences == self.sentences[token])
        span = self.span(members[0], members[-1], assertion)
        return Span(span.start, span.end + self.text.startswith(".", span.end), span.status, span.section)

    def patient(self) -> tuple[int | None, str | None]:
        """Age and sex from "a 64-year-old woman". A hint for ranking only: coding edits never guess."""
        found = _INTRODUCTION.search(self.text)
        return (int(found[1]), "F" if found[2] else "M") if found else (None, None)


def read_note(text: str) -> Note:
    tokens = tokenize(text)
    offsets = np.column_stack([np.fromiter(tokens.starts, np.int64), np.fromiter(tokens.ends, np.int64)])
    starts = offsets[:, 0]
    headings = find_headings(text)
    heading_of = np.searchsorted([heading.start for heading in headings], starts, side="right")
    sections = np.array([0, *(SECTIONS.index(heading.section) for heading in headings)])[heading_of]
    in_heading = starts < np.array([0, *(heading.end for heading in headings)])[heading_of]
    ends = sorted({*sentence_ends(text), *(edge for heading in headings for edge in (heading.start, heading.end))})
    sentences = np.searchsorted(ends, starts, side="right")

    assertions = np.array([IMPLIED.get(section, Assertion.AFFIRMED) for section in SECTIONS])[sections]
    cued = np.flatnonzero(np.bincount(sentences[tokens.places_of(MAY_START_A_CUE)]))
    for first, after in np.searchsorted(sentences, np.column_stack([cued, cued + 1])).tolist():
        for reached, assertion in assert_sentence(tokens.words[first:after]):
            said = assertions[first + reached.start : first + reached.stop]
            np.maximum(said, assertion.value, out=said)
    return Note(text, tokens, offsets, sentences, sections, assertions, in_heading)
