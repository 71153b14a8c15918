"""The codes whose own wording is in the note. It needs no training, and is most of the starter."""

from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import (
    Columns,
    Floats,
    Integers,
    aligned,
    aligned_rows,
    find,
    group_max,
    top,
)
from coding_app.engine.boosting import Ranker
from coding_app.engine.reading import ParsedNote
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal
from coding_app.engine.signals.wording.building import lexicon_for
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.lookup import LexiconLookup
from coding_app.engine.signals.wording.matching import Matcher, Places
from coding_app.engine.signals.wording.mentions import CLEARLY
from coding_app.engine.signals.wording.runs import TermRuns, find_runs
from coding_app.engine.signals.wording.summing import WordedCodes, find_worded_codes
from coding_app.terminology import CodeSystem

PROPOSED = 150
UNWORDED = -10.0  # The log-odds of a code whose wording is not in the note.
RANKER_FILE = files(__package__) / "data/wording_ranker.txt"

# A code's merit beside its rivals is the quality of its mention, with these to break ties.
TITLE_MERIT, VAGUE_MERIT, NOT_BILLABLE_MERIT = 0.1, 0.02, 0.98
TIED_WITHIN = 0.03


@dataclass
class WordingResources:
    """The ranker knows how good a match is, and nothing of any code. See data/README.md."""

    lexicon: Lexicon
    ranker: str = field(repr=False)


@dataclass
class WordingObservation:
    worded: WordedCodes
    logits: Floats  # For each of `worded.nodes`.
    runs: TermRuns
    present_terms: NDArray[np.int64]  # The lexicon's terms that the note affirms.
    lookup: LexiconLookup
    places: Places | None  # Until the rules have read them.
    about_the_note: dict[str, int]  # Features that are the same for every code.


class WordingSignal(Signal):
    name = "wording"
    resources_kind = WordingResources

    def __init__(self, system: CodeSystem, resources: WordingResources) -> None:
        super().__init__(system, resources)
        self._matcher = Matcher(resources.lexicon, system.titles)
        self._lookup = LexiconLookup(system, resources.lexicon)
        self._ranker = Ranker(resources.ranker)

    @classmethod
    def prepare(cls, system: CodeSystem) -> WordingResources:
        return WordingResources(lexicon_for(system), RANKER_FILE.read_text("utf-8"))

    @classmethod
    def agrees_with(cls, resources: WordingResources, state: None, tree_size: int, vocabulary_size: int) -> bool:
        lexicon = resources.lexicon
        is_of_this_tree = len(lexicon.title_terms) == tree_size and np.all(lexicon.entry_nodes < tree_size)
        return bool(resources.ranker and is_of_this_tree)

    def observe(self, note: ParsedNote, chart: ObservedChart) -> WordingObservation:
        places = self._matcher.places(note)
        worded = find_worded_codes(self._matcher, self.system, places)
        present_terms = np.flatnonzero(np.bincount(places.numbers[places.facts.is_present]))
        worded.features |= self._standing(worded, present_terms)
        return WordingObservation(
            worded=worded,
            logits=self._ranker.correct(np.zeros(len(worded.nodes)), worded.features),
            runs=find_runs(note, places),
            present_terms=present_terms,
            lookup=self._lookup,
            places=places,
            about_the_note={
                "has_diagnoses": bool(np.any(worded.features["diagnosis_quality"] > CLEARLY)),
                "has_sections": bool(np.any(places.sections != places.sections[:1])),
                "note_length": len(places.names),
            },
        )

    def read(self, fit: Fit, chart: ObservedChart) -> "WordingOpinion":
        return WordingOpinion(self.system, self.resources.lexicon, fit, chart.observations[self.name])

    def _standing(self, worded: WordedCodes, present_terms: Integers) -> Columns:
        """Each code beside the others of its category, and the others that the same words might mean."""
        features = _title_features(self.resources.lexicon, worded.nodes, present_terms)
        merit = worded.features["quality"] + TITLE_MERIT * features["title_coverage"]
        merit = merit + VAGUE_MERIT * (features["title_vagueness"] > 0)
        merit *= np.where(self.system.leaves[worded.nodes], 1, NOT_BILLABLE_MERIT)
        _, category = np.unique(self.system.categories[worded.nodes], return_inverse=True)
        _, place = np.unique(worded.mentions.first[worded.best], return_inverse=True)
        for name, groups in (("category", category), ("place", place)):
            highest = group_max(groups, merit, len(groups))[groups]
            features[f"{name}_margin"] = merit - highest
            features[f"{name}_ties"] = np.bincount(groups, merit > highest - TIED_WITHIN, len(groups))[groups]
        return {name: column.astype(np.float32) for name, column in features.items()}


@dataclass
class WordingOpinion(Opinion):
    system: CodeSystem
    lexicon: Lexicon
    fit: Fit
    seen: WordingObservation

    def proposals(self) -> Integers:
        """Only a billable code is suggested, or a broader one that the training charts really carry."""
        nodes = self.seen.worded.nodes
        is_allowed = self.system.leaves[nodes] | (self.fit.code_counts[nodes] > 0)
        return nodes[top(np.where(is_allowed, np.exp(self.seen.logits), 0), PROPOSED)]

    def features(self, nodes: Integers) -> Columns:
        worded, categories = self.seen.worded, self.system.categories
        best_in_category = group_max(categories[worded.nodes], self.seen.logits, len(self.system), UNWORDED)
        return {
            **aligned(worded.nodes, worded.features, nodes),
            **_title_features(self.lexicon, nodes, self.seen.present_terms),
            **{name: np.full(len(nodes), value) for name, value in self.seen.about_the_note.items()},
            "wording_logit": self.start(nodes),
            "category_wording": best_in_category[categories[nodes]],
        }

    def start(self, nodes: Integers) -> Floats:
        places, is_worded = find(self.seen.worded.nodes, nodes)
        logits = np.full(len(nodes), UNWORDED)
        logits[is_worded] = self.seen.logits[places[is_worded]]
        return logits

    def best_mentions(self, nodes: Integers) -> Integers:
        """Each node's best row of the note's mentions, or -1."""
        return aligned_rows(self.seen.worded.nodes, self.seen.worded.best, nodes)


def _title_features(lexicon: Lexicon, nodes: Integers, present_terms: Integers) -> Columns:
    """How much of each code's own title is anywhere in the note."""
    in_note = np.zeros(len(lexicon.terms), dtype=bool)
    in_note[present_terms] = True
    terms = lexicon.title_terms[nodes]
    weights = lexicon.term_weights[terms]
    found = (weights * in_note[terms]).sum(axis=1)
    return {
        "title_coverage": found / np.maximum(weights.sum(axis=1), 1e-6),
        "title_missing": weights.sum(axis=1) - found,
        "is_common": lexicon.has_plain_wording[nodes],
        "title_vagueness": lexicon.title_vagueness[nodes],
    }
