"""A note as the engine sees it: tokens, each with its sentence, section and facts."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.reading.assertions import MAY_START_A_CUE, assert_sentence
from coding_app.engine.reading.cues import BY_ID, PEOPLE, RELATIVES, Cue
from coding_app.engine.reading.facts import Assertion, Certainty, Facts, Subject, Time
from coding_app.engine.reading.forms import Field, find_fields
from coding_app.engine.reading.lists import assert_list
from coding_app.engine.reading.sections import Heading, Section, find_headings
from coding_app.engine.reading.sentences import sentence_ends
from coding_app.engine.reading.tokens import Tokens, tokenize
from coding_app.engine.reading.vocabulary import STOP_WORDS
from coding_app.engine.results import Span, Status

SECTIONS = tuple(Section)
_IMPLIED_BY = {
    Section.HISTORY: (Certainty.AFFIRMED, Subject.PATIENT, Time.PAST),
    Section.FAMILY_HISTORY: (Certainty.AFFIRMED, Subject.FAMILY, Time.CURRENT),
    Section.IMMUNIZATIONS: (Certainty.HYPOTHETICAL, Subject.PATIENT, Time.CURRENT),
}
_PLAINLY_SAID = (Certainty.AFFIRMED, Subject.PATIENT, Time.CURRENT)
_SECTION_FACTS = Facts(np.array([_IMPLIED_BY.get(section, _PLAINLY_SAID) for section in SECTIONS], np.int8).T)
STATUSES = [Status.__members__.get(assertion.name, Status.NEGATED).value for assertion in Assertion]
_INTRODUCTION = re.compile(
    r"\b(\d{1,3})[- ]?(?:years?[- ]old|yo|y/o|y\.o\.)\W{1,3}(?:[\w-]+,? ){0,3}?"
    r"(?:(wom[ae]n|female|girl|lady|f)|(man|male|boy|gentleman|m))\b",
    re.I,
)
_DASH = re.compile(r" [-–] |—|--|->|→")
_OWNERS = PEOPLE - {"children"}  # "Children's" names a hospital.
LONGEST_POSSESSION = 3  # Words.


@dataclass
class ParsedNote:
    """The arrays run parallel to `tokens`. A section is its place in SECTIONS."""

    text: str = field(repr=False)
    tokens: Tokens
    offsets: NDArray[np.int64]  # A row of start and end.
    sentences: NDArray[np.int64]
    sections: NDArray[np.int64]
    in_heading: NDArray[np.bool_]
    facts: Facts
    headings: list[Heading]
    cues: list[tuple[range, Cue]]  # Each with the tokens that it reaches.

    def rules_at(self, token: int) -> list[str]:
        """Why a token was read as it was: the id of the heading above it, and of each cue that reaches it."""
        above = [heading.rule for heading in self.headings if heading.start <= self.tokens.starts[token]]
        return above[-1:] + [cue.id for reached, cue in self.cues if token in reached]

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


def read_note(text: str) -> ParsedNote:
    tokens = tokenize(text)
    offsets = np.column_stack([np.fromiter(tokens.starts, np.int64), np.fromiter(tokens.ends, np.int64)])
    starts = offsets[:, 0]
    headings = find_headings(text)
    heading_of = np.searchsorted([heading.start for heading in headings], starts, side="right")
    sections = np.array([0, *(SECTIONS.index(heading.section) for heading in headings)])[heading_of]
    in_heading = starts < np.array([0, *(heading.end for heading in headings)])[heading_of]
    fields = find_fields(text)
    edges = [edge for stretches in (headings, fields) for each in stretches for edge in (each.start, each.end)]
    ends = sorted({*sentence_ends(text), *edges})
    sentences = np.searchsorted(ends, starts, side="right")

    facts = _SECTION_FACTS.take(sections)
    cues = [
        *_cues(tokens, sentences, heading_of, in_heading),
        *_answers(tokens, fields),
        *_possessions(tokens, sentences),
    ]
    for reached, cue in cues:
        said = facts.table[:, reached.start : reached.stop]
        np.maximum(said, cue.column, out=said)
    return ParsedNote(text, tokens, offsets, sentences, sections, in_heading, facts, headings, cues)


def _cues(
    tokens: Tokens, sentences: NDArray[np.int64], heading_of: NDArray[np.int64], in_heading: NDArray[np.bool_]
) -> Iterator[tuple[range, Cue]]:
    firsts = np.flatnonzero(np.diff(sentences, prepend=-1))
    stretches = [range(first, after) for first, after in pairwise([*firsts.tolist(), len(tokens)])]
    with_a_cue = np.unique(np.searchsorted(firsts, tokens.places_of(MAY_START_A_CUE), side="right") - 1)
    section_ends = np.searchsorted(heading_of, heading_of[firsts], side="right")
    for number in with_a_cue.tolist():
        first, after = stretches[number].start, stretches[number].stop
        for reached, cue in assert_sentence(tokens.words[first:after]):
            yield _up_to_a_dash(tokens, range(first + reached.start, first + reached.stop), cue), cue
        if not in_heading[first]:
            yield from assert_list(tokens, stretches, number, int(section_ends[number]))


def _up_to_a_dash(tokens: Tokens, reached: range, cue: Cue) -> range:
    """A dash is no token, but it ends a denial: "No fracture - sprain of the wrist"."""
    if reached and cue.certainty == Certainty.NEGATED and not cue.behind:
        dash = _DASH.search(tokens.text, tokens.ends[reached.start], tokens.starts[reached.stop - 1])
        if dash:
            return range(reached.start, bisect_left(tokens.starts, dash.start()))
    return reached


def _answers(tokens: Tokens, fields: list[Field]) -> Iterator[tuple[range, Cue]]:
    for start, end, cue in fields:
        if cue:
            yield range(bisect_left(tokens.starts, start), bisect_left(tokens.starts, end)), BY_ID[cue]


def _possessions(tokens: Tokens, sentences: NDArray[np.int64]) -> Iterator[tuple[range, Cue]]:
    """As in "her husband's dementia"."""
    for at in tokens.places_of(_OWNERS):
        if tokens.written[at].lower().endswith(("'s", "’s")):
            last = min(len(tokens), at + 1 + LONGEST_POSSESSION)
            following = [tokens.words[place] for place in range(at + 1, last) if sentences[place] == sentences[at]]
            owned = list(takewhile(lambda word: word.isalpha() and word not in STOP_WORDS, following))
            cue = BY_ID["relative-has" if tokens.words[at] in RELATIVES else "other-person-has"]
            yield range(at + 1, at + 1 + len(owned)), cue
