"""Where in a note the terms of each phrase stand close together."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.arrays import Integers
from coding_app.engine.reading import SECTIONS, Assertion, Facts, ParsedNote, Section
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.spelling import Speller
from coding_app.engine.signals.wording.terms import Normaliser
from coding_app.engine.signals.wording.titles import Requirement

REACH = 7  # Terms on either side of a phrase's rarest term.
LEAST_COVERAGE = 0.45
WHOLE = 0.999  # All of a weight, but for rounding.
ADJECTIVE_ENDINGS = ("al", "ary", "ic", "ar", "ous", "ive", "acute")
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

    def select(self, rows: Integers) -> "Matches":
        return Matches(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass
class Places:
    """A note's terms. `clause` changes at a sentence's end, and between what is said to be there and what is not."""

    names: list[str]
    numbers: NDArray[np.int64]  # In the lexicon; 0 for any other.
    tokens: NDArray[np.int64]  # The first that each term stands for.
    last_tokens: NDArray[np.int64]
    facts: Facts
    sections: NDArray[np.int64]
    clause: NDArray[np.int64]
    breaks: NDArray[np.int64]  # How many commas, brackets, numbers and conjunctions come up to here.


class Matcher:
    def __init__(self, lexicon: Lexicon, titles: Sequence[str] = ()) -> None:
        """A misspelt word may be read as one of those in the codes' `titles`."""
        self.lexicon = lexicon
        self.normaliser = Normaliser(lexicon.abbreviations, lexicon.paraphrases)
        self._numbers = {term: number for number, term in enumerate(lexicon.terms)}
        self._speller = Speller(titles, self._numbers)
        weights = lexicon.term_weights[lexicon.phrase_terms]
        self.phrase_totals = weights.sum(axis=1)
        least = LEAST_COVERAGE * self.phrase_totals
        # A phrase is looked for wherever its rarest term stands; and its second rarest, if it can do without the first.
        anchors = lexicon.phrase_terms[:, :2].flatten()
        anchors[1::2] *= weights[:, 1:].sum(axis=1) >= WHOLE * least
        order = np.argsort(anchors, kind="stable")[np.count_nonzero(anchors == 0) :]
        self._anchored = order // 2
        starts = np.searchsorted(anchors[order], np.arange(len(lexicon.terms) + 1))
        self._index = (lexicon.term_weights, starts, lexicon.phrase_terms[self._anchored], least[self._anchored])

    def places(self, note: ParsedNote) -> Places:
        terms = self.normaliser.terms(self._speller.corrected(note.tokens))
        tokens, last_tokens = np.array([terms.first, terms.last], dtype=np.int64)
        numbers = np.fromiter(map(self._numbers.get, terms.names, repeat(0)), np.int64)
        numbers[note.in_heading[tokens]] = 0
        # An abbreviation or a paraphrase takes the stronger of what is said at its two ends.
        facts = note.facts.take(tokens).merged_with(note.facts.take(last_tokens))
        side = np.where(facts.is_present, Assertion.AFFIRMED, facts.assertion)
        changes = (np.diff(note.sentences[tokens], prepend=0) != 0) | (np.diff(side, prepend=0) != 0)
        is_break = np.fromiter(map(_is_break, note.tokens.words), bool)
        is_break[_commas_before_a_qualifier(note)] = False
        breaks = np.cumsum(is_break, dtype=np.int64)[tokens]
        sections = note.sections[tokens]
        return Places(terms.names, numbers, tokens, last_tokens, facts, sections, np.cumsum(changes), breaks)

    def match(self, places: Places) -> Matches:
        where, weighed = kernels.match_phrases(places.numbers, places.clause, REACH, *self._index)
        where[0] = self._anchored[where[0]]
        fitting = np.flatnonzero(self._fits_context(places, where[0], where[1]))
        phrase, anchor, first, last, found = where.take(fitting, 1)
        (weight, in_note), total = weighed.take(fitting, 1), self.phrase_totals[phrase]
        return Matches(phrase, anchor, first, last, found, weight, weight / total, in_note / total)

    def _fits_context(self, places: Places, phrase: NDArray[np.int64], anchor: NDArray[np.int64]) -> NDArray[np.bool_]:
        context, said = self.lexicon.phrase_contexts[phrase], places.facts.assertion[anchor]
        return (
            (context == Requirement.PRESENT)
            | ((context == Requirement.HISTORY) & (said == Assertion.HISTORICAL))
            | ((context == Requirement.FAMILY) & (said == Assertion.FAMILY))
            | (
                (context == Requirement.ALLERGY)
                & places.facts.is_present[anchor]
                & (places.sections[anchor] == ALLERGIES)
            )
        )


def _commas_before_a_qualifier(note: ParsedNote) -> list[int]:
    """An adjective on its own belongs to what it follows: "hypertension, portal"."""
    words, sentences = note.tokens.words, note.sentences

    def is_last_of_its_item(at: int) -> bool:
        return at + 1 == len(words) or words[at + 1] in (",", ";", "(") or sentences[at + 1] != sentences[at]

    def is_lone_adjective(at: int) -> bool:
        return 0 <= at < len(words) and words[at].endswith(ADJECTIVE_ENDINGS) and is_last_of_its_item(at)

    return [at for at in note.tokens.places_of({","}) if is_lone_adjective(at + 1) and not is_lone_adjective(at - 1)]


@lru_cache(maxsize=100_000)
def _is_break(word: str) -> bool:
    return not word[:1].isalnum() or word in ("and", "or")
