"""Where in a note the terms of each phrase stand close together."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import expand_ranges
from coding_app.engine.reading.cues import Assertion
from coding_app.engine.reading.note import SECTIONS, Note
from coding_app.engine.reading.sections import Section
from coding_app.engine.wording.lexicon import Lexicon
from coding_app.engine.wording.terms import Normaliser, Term
from coding_app.engine.wording.titles import Context

REACH = 7  # Terms on either side of a phrase's rarest term.
LEAST_COVERAGE = 0.45
ABSENT = 127
BLOCK = 2000  # Places matched at a time, which bounds memory on a very long note.
ALLERGIES = SECTIONS.index(Section.ALLERGIES)


@dataclass
class Matches:
    """One row for each phrase at each place. Places count terms, and `first` and `last` are both included."""

    phrase: NDArray[np.int64]
    anchor: NDArray[np.int64]
    first: NDArray[np.int64]
    last: NDArray[np.int64]
    found: NDArray[np.int64]  # The number of its terms that are here.
    weight: NDArray[np.float32]  # Their weight.
    coverage: NDArray[np.float32]  # That, as a share of the phrase's.
    note_coverage: NDArray[np.float32]  # The share that is anywhere in the note.

    def select(self, rows: NDArray[np.int64] | NDArray[np.bool_]) -> "Matches":
        return Matches(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass
class Places:
    """A note's terms. `clause` changes at a sentence's end, and between what is said to be there and what is not."""

    terms: list[Term]
    numbers: NDArray[np.int64]  # In the lexicon; 0 for any other.
    tokens: NDArray[np.int64]
    assertions: NDArray[np.int64]
    sections: NDArray[np.int64]
    clause: NDArray[np.int64]
    breaks: NDArray[np.int64]  # How many commas, brackets, numbers and conjunctions come up to here.


class Matcher:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.normaliser = Normaliser(lexicon.abbreviations, lexicon.paraphrases)
        self._numbers = {term: number for number, term in enumerate(lexicon.terms)}
        self._phrase_weights = lexicon.term_weights[lexicon.phrase_terms]
        self.phrase_totals = self._phrase_weights.sum(axis=1)
        # A phrase is looked for wherever one of its two rarest terms stands.
        anchors = lexicon.phrase_terms[:, :2].ravel()
        order = np.argsort(anchors, kind="stable")[np.count_nonzero(anchors == 0) :]
        self._anchored = order // 2
        self._anchor_starts = np.searchsorted(anchors[order], np.arange(len(lexicon.terms) + 1))

    def places(self, note: Note) -> Places:
        terms = self.normaliser.terms(note.text, note.tokens)
        tokens = np.array([term.first for term in terms], dtype=np.int64)
        numbers = np.array([self._numbers.get(term.name, 0) for term in terms], dtype=np.int64)
        numbers[note.in_heading[tokens]] = 0
        # An abbreviation or a paraphrase takes the stronger of what is said at its two ends.
        assertions = np.maximum(note.assertions[tokens], note.assertions[[term.last for term in terms]])
        side = np.where(assertions >= Assertion.FAMILY, assertions, 0)
        changes = (np.diff(note.sentences[tokens], prepend=0) != 0) | (np.diff(side, prepend=0) != 0)
        is_break = np.array([not token.word[:1].isalnum() or token.word in ("and", "or") for token in note.tokens])
        breaks = np.cumsum(is_break, dtype=np.int64)[tokens]
        return Places(terms, numbers, tokens, assertions, note.sections[tokens], np.cumsum(changes), breaks)

    def match(self, places: Places) -> Matches:
        in_note = np.zeros(len(self.lexicon.terms), dtype=bool)
        in_note[places.numbers] = True
        starts = range(0, max(1, len(places.numbers)), BLOCK)
        blocks = [self._match_block(places, start, in_note) for start in starts]
        return Matches(
            *(np.concatenate([getattr(block, column.name) for block in blocks]) for column in fields(Matches))
        )

    def _match_block(self, places: Places, start: int, in_note: NDArray[np.bool_]) -> Matches:
        here = np.arange(start, min(start + BLOCK, len(places.numbers)))
        nearby = np.unique(np.append(places.numbers[max(0, start - REACH) : start + BLOCK + REACH], 0))
        columns = np.zeros(len(in_note), dtype=np.int64)
        columns[nearby] = np.arange(len(nearby))

        # offsets[place, term] is the way to that term's nearest use within the clause.
        offsets = np.full((len(here), len(nearby)), ABSENT, dtype=np.int8)
        for offset in sorted(range(-REACH, REACH + 1), key=lambda offset: (-abs(offset), -offset)):
            there = here + offset
            near = np.flatnonzero((there >= 0) & (there < len(places.numbers)))
            near = near[places.clause[there[near]] == places.clause[here[near]]]
            offsets[near, columns[places.numbers[there[near]]]] = offset
        offsets[:, 0] = ABSENT

        # Most phrases fail on the note as a whole, which is far cheaper to try than each place.
        rows, term_of = expand_ranges(self._anchor_starts[nearby], self._anchor_starts[nearby + 1])
        phrases = self._anchored[rows]
        anywhere = (self._phrase_weights[phrases] * in_note[self.lexicon.phrase_terms[phrases]]).sum(axis=1)
        anywhere /= self.phrase_totals[phrases]
        possible = anywhere >= LEAST_COVERAGE
        phrases, anywhere = phrases[possible], anywhere[possible]
        term_starts = np.searchsorted(term_of[possible], np.arange(len(nearby) + 1))
        local = columns[places.numbers[here]]
        rows, place = expand_ranges(term_starts[local], term_starts[local + 1])
        phrase, anchor = phrases[rows], here[place]

        terms = self.lexicon.phrase_terms[phrase]
        away = offsets[place[:, None], columns[terms]]
        present = away != ABSENT
        weight = (self._phrase_weights[phrase] * present).sum(axis=1)
        is_repeat = present[:, 0] & (away[:, 0] != 0)  # The rarest term's own place has this match.
        keep = np.flatnonzero((weight >= LEAST_COVERAGE * self.phrase_totals[phrase]) & ~is_repeat)
        keep = keep[self._fits_context(places, phrase[keep], anchor[keep])]
        phrase, anchor, present, weight = phrase[keep], anchor[keep], present[keep], weight[keep]
        away = np.where(present, away[keep], 0)
        first, last = anchor + away.min(axis=1), anchor + away.max(axis=1)
        coverage = weight / self.phrase_totals[phrase]
        return Matches(phrase, anchor, first, last, present.sum(axis=1), weight, coverage, anywhere[rows[keep]])

    def _fits_context(self, places: Places, phrase: NDArray[np.int64], anchor: NDArray[np.int64]) -> NDArray[np.bool_]:
        context, said = self.lexicon.phrase_contexts[phrase], places.assertions[anchor]
        return (
            (context == Context.PRESENT)
            | ((context == Context.HISTORY) & (said == Assertion.HISTORICAL))
            | ((context == Context.FAMILY) & (said == Assertion.FAMILY))
            | ((context == Context.ALLERGY) & (said < Assertion.FAMILY) & (places.sections[anchor] == ALLERGIES))
        )
