"""The lexicon asked by terms, as the coding rules ask it."""

from functools import lru_cache

import numpy as np

from coding_app.engine.arrays import expand_ranges
from coding_app.engine.guidelines import Wording
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.mentions import PART_DOUBT, RESIDUAL_DOUBT, SOURCE_DOUBTS
from coding_app.engine.signals.wording.terms import Normaliser
from coding_app.engine.signals.wording.titles import Requirement, phrasings
from coding_app.terminology import CodeSystem

REMEMBERED = 50_000
UNKNOWN_WEIGHT = 1.0


class LexiconLookup:
    def __init__(self, system: CodeSystem, lexicon: Lexicon) -> None:
        self._system, self._lexicon = system, lexicon
        self._normaliser = Normaliser(lexicon.abbreviations, lexicon.paraphrases)
        self._numbers = {term: number for number, term in enumerate(lexicon.terms)}
        self._weights = dict(zip(lexicon.terms, lexicon.term_weights.tolist(), strict=True))
        self._by_rarest = np.argsort(lexicon.phrase_terms[:, 0], kind="stable")
        self._starts = np.searchsorted(lexicon.phrase_terms[self._by_rarest, 0], np.arange(len(lexicon.terms) + 1))
        self._terms_of = lru_cache(REMEMBERED)(self._read)
        self._wordings = lru_cache(REMEMBERED)(self._wording)

    def terms_of(self, text: str) -> frozenset[str]:
        return self._terms_of(text)

    def title_terms(self, code: str) -> frozenset[str]:
        return self._terms_of(self._system.title(code))

    def weight(self, terms: frozenset[str]) -> float:
        return sum(self._weights.get(term, UNKNOWN_WEIGHT) for term in sorted(terms))

    def name_of(self, number: int) -> str:
        return self._lexicon.terms[number]

    def wording(self, entry: int) -> Wording:
        return self._wordings(entry)

    def within(self, terms: frozenset[str]) -> list[Wording]:
        lexicon = self._lexicon
        numbers = np.array(
            sorted(self._numbers[term] for term in terms if term and term in self._numbers), dtype=np.int64
        )
        is_given = np.zeros(len(lexicon.terms), dtype=bool)
        is_given[[0, *numbers]] = True
        phrases = self._by_rarest[expand_ranges(self._starts[numbers], self._starts[numbers + 1])[0]]
        phrases = phrases[is_given[lexicon.phrase_terms[phrases]].all(axis=1)]
        phrases = phrases[lexicon.phrase_contexts[phrases] <= Requirement.HISTORY]
        entries, _ = expand_ranges(lexicon.entry_starts[phrases], lexicon.entry_starts[phrases + 1])
        return list(map(self._wordings, entries.tolist()))

    def _read(self, text: str) -> frozenset[str]:
        return frozenset(self._normaliser.names(next(phrasings(text)).text))

    def _wording(self, entry: int) -> Wording:
        lexicon = self._lexicon
        phrase = np.searchsorted(lexicon.entry_starts, entry, side="right") - 1
        terms = frozenset(lexicon.terms[number] for number in lexicon.phrase_terms[phrase] if number)
        doubt = SOURCE_DOUBTS[lexicon.entry_sources[entry]]
        doubt += PART_DOUBT * lexicon.entry_is_part[entry] + RESIDUAL_DOUBT * lexicon.entry_is_residual[entry]
        is_history = lexicon.phrase_contexts[phrase] == Requirement.HISTORY
        return Wording(
            self._system.codes[lexicon.entry_nodes[entry]],
            terms,
            self.weight(terms),
            float(doubt),
            bool(is_history),
            bool(lexicon.entry_is_residual[entry]),
        )
