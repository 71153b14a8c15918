"""All that can be seen in a note before any training."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, group_max
from coding_app.engine.kernels.compiled import best_of_each
from coding_app.engine.reading.cues import Assertion
from coding_app.engine.reading.note import Note
from coding_app.engine.reading.vocabulary import STOP_WORDS
from coding_app.engine.results import Case
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.matching import Matcher, Places
from coding_app.engine.signals.wording.mentions import Wording, find_wording
from coding_app.terminology import CodeSystem

LONGEST_PHRASE = 3


@dataclass
class Phrases:
    """Each distinct run of up to three terms, by its hash, at its first place or its first that is not denied."""

    hashes: NDArray[np.int64]
    first: NDArray[np.int32]
    last: NDArray[np.int32]
    assertion: NDArray[np.int8]


@dataclass
class Observation:
    wording: Wording
    phrases: Phrases
    term_numbers: NDArray[np.int64]  # The lexicon's terms that the note affirms.
    has_diagnoses: bool  # Whether it has a list of discharge diagnoses.
    has_sections: bool
    length: int
    age: int | None
    sex: str | None


class Observer:
    def __init__(self, system: CodeSystem, lexicon: Lexicon) -> None:
        self.system = system
        self.lexicon = lexicon
        self._matcher = Matcher(lexicon)

    def observe(self, case: Case, note: Note) -> Observation:
        places = self._matcher.places(note)
        wording = find_wording(self._matcher, self.system, places)
        term_numbers = np.flatnonzero(np.bincount(places.numbers[places.assertions < Assertion.FAMILY]))
        wording.features |= self._standing(wording, term_numbers)
        age, sex = note.patient()
        return Observation(
            wording=wording,
            phrases=_phrases(note, places),
            term_numbers=term_numbers,
            has_diagnoses=bool(np.any(wording.features["diagnosis_quality"] > 0.6)),
            has_sections=bool(np.any(places.sections != places.sections[:1])),
            length=len(places.names),
            age=age if case.age is None else case.age,
            sex=case.sex or sex,
        )

    def title_features(self, nodes: NDArray[np.integer], term_numbers: NDArray[np.int64]) -> Columns:
        """How much of each code's own title is anywhere in the note."""
        in_note = np.zeros(len(self.lexicon.terms), dtype=bool)
        in_note[term_numbers] = True
        terms = self.lexicon.title_terms[nodes]
        weights = self.lexicon.term_weights[terms]
        found = (weights * in_note[terms]).sum(axis=1)
        return {
            "title_coverage": found / np.maximum(weights.sum(axis=1), 1e-6),
            "title_missing": weights.sum(axis=1) - found,
            "title_vagueness": self.lexicon.title_vagueness[nodes],
        }

    def _standing(self, wording: Wording, term_numbers: NDArray[np.int64]) -> Columns:
        """Each code beside the others of its category, and the others that the same words might mean."""
        features = self.title_features(wording.nodes, term_numbers)
        quality = wording.features["quality"]
        merit = quality + 0.1 * features["title_coverage"] + 0.02 * (features["title_vagueness"] > 0)
        merit *= np.where(self.system.leaves[wording.nodes], 1, 0.98)
        _, category = np.unique(self.system.categories[wording.nodes], return_inverse=True)
        _, place = np.unique(wording.mentions.first[wording.best], return_inverse=True)
        for name, groups in (("category", category), ("place", place)):
            highest = group_max(groups, merit, len(groups))[groups]
            features[f"{name}_margin"] = merit - highest
            features[f"{name}_ties"] = np.bincount(groups, merit > highest - 0.03, len(groups))[groups]
        return {name: column.astype(np.float32) for name, column in features.items()}


def _phrases(note: Note, places: Places) -> Phrases:
    is_stop_word = np.fromiter(map(STOP_WORDS.__contains__, note.tokens.words), bool)
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, places.names)), np.int64)  # 0 for a term with no name.
    hashes[is_stop_word[places.tokens]] = 0
    starts = np.flatnonzero(hashes)
    running = hashes[starts]
    runs = [(running, starts, starts)]
    for more in range(1, LONGEST_PHRASE):
        ends = np.minimum(starts + more, len(hashes) - 1)
        goes_on = (ends == starts + more) & (hashes[ends] != 0) & (places.clause[ends] == places.clause[starts])
        starts, ends = starts[goes_on], ends[goes_on]
        running = (running[goes_on] * 1_000_003 + hashes[ends]) % 2**42
        runs.append((running, starts, ends))
    keys, first, last = map(np.concatenate, zip(*runs, strict=True))
    rows = best_of_each(keys, (places.assertions[first] < Assertion.FAMILY).astype(float))
    return Phrases(
        keys[rows],
        places.tokens[first[rows]].astype(np.int32),
        places.tokens[last[rows]].astype(np.int32),
        places.assertions[first[rows]].astype(np.int8),
    )
