"""The codes whose wording means much the same as some words of the note. It needs an encoder, and no training."""

from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from coding_app.common.errors import InputError
from coding_app.engine.arrays import Columns, Floats, Integers, aligned, among, find, group_max, top
from coding_app.engine.boosting import Ranker
from coding_app.engine.reading import ParsedNote
from coding_app.engine.results import Span
from coding_app.engine.signals.meaning.encoder import load_encoder
from coding_app.engine.signals.meaning.library import EncoderId, installed_encoder
from coding_app.engine.signals.meaning.likeness import Likeness, near_pairs, sum_up
from coding_app.engine.signals.meaning.phrases import Phrase, find_phrases
from coding_app.engine.signals.meaning.targets import Targets, targets_for
from coding_app.engine.signals.meaning.vectors import target_vectors
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal
from coding_app.engine.signals.wording.signal import WordingSignal
from coding_app.engine.signals.wording.summing import WordedCodes
from coding_app.terminology import CodeSystem

PROPOSED = 80
PHRASES_REMEMBERED = 20_000  # About 35 MB. They are note text, so they are never written down.
SHOWN_SIMILARITY, SHOWN_LEAD = 0.7, 0.9  # A phrase is evidence if it is this close, and no code is much closer.
NEAR_START = -6.0  # From lower log-odds, a code's rows weigh too little in boosting for a tree to split on them.
MEANING_RANKER_FILE = files(__package__) / "data/meaning_ranker.txt"


@dataclass
class MeaningResources:
    """The encoder is only named. The ranker knows how close a match is, and nothing of any code."""

    encoder: EncoderId
    targets: Targets
    ranker: str = field(repr=False)


@dataclass
class MeaningObservation:
    likeness: Likeness
    unread: Integers  # The worded nodes whose best mention the encoder was not given.


class MeaningSignal(Signal):
    name = "meaning"
    needs = (WordingSignal.name,)
    resources_kind = MeaningResources

    def __init__(self, system: CodeSystem, resources: MeaningResources) -> None:
        super().__init__(system, resources)
        self._encoder = load_encoder(resources.encoder)
        self._vector = lru_cache(PHRASES_REMEMBERED)(self._encoder.vector)
        self._texts = target_vectors(resources.encoder, resources.targets)
        self._ranker = Ranker(resources.ranker)

    @classmethod
    def prepare(cls, system: CodeSystem) -> MeaningResources:
        encoder = installed_encoder()
        if encoder is None:
            raise InputError("No sentence encoder is installed. Run fetch_references.")
        return MeaningResources(encoder, targets_for(system), MEANING_RANKER_FILE.read_text("utf-8"))

    @classmethod
    def agrees_with(cls, resources: MeaningResources, state: None, tree_size: int, vocabulary_size: int) -> bool:
        return resources.targets.agrees_with(tree_size)

    def observe(self, note: ParsedNote, chart: ObservedChart) -> MeaningObservation:
        worded = chart.observations[WordingSignal.name].worded
        phrases = find_phrases(note, lambda text: len(self._encoder.pieces(text)))
        vectors = np.array([self._vector(phrase.text) for phrase in phrases], dtype=np.float32)
        pairs = near_pairs(vectors, self._texts, self.resources.targets)
        likeness = sum_up(self.system, phrases, pairs, _best_wordings(note, phrases, worded))
        return MeaningObservation(likeness, _unread(note, phrases, worded))

    def read(self, fit: Fit, chart: ObservedChart) -> "MeaningOpinion":
        may_be_offered = self.system.leaves | (fit.code_counts > 0)
        return MeaningOpinion(self._ranker, may_be_offered, chart.observations[self.name])


@dataclass
class MeaningOpinion(Opinion):
    ranker: Ranker
    may_be_offered: NDArray[np.bool_]  # By node.
    seen: MeaningObservation

    def proposals(self) -> Integers:
        likeness = self.seen.likeness
        merit = likeness.features["meaning_similarity"] + likeness.features["meaning_lead"]
        return likeness.nodes[top(merit * self.may_be_offered[likeness.nodes], PROPOSED)]

    def features(self, nodes: Integers) -> Columns:
        likeness = self.seen.likeness
        return aligned(likeness.nodes, likeness.features, nodes) | {"meaning_unread": among(nodes, self.seen.unread)}

    def revise(self, nodes: Integers, logits: Floats, features: Columns) -> Floats:
        """It corrects the wording's log-odds. It takes nothing from another signal's, nor for unread words."""
        corrected = self.ranker.correct(meaning_start(features), features)
        may_fall = (logits <= features["wording_logit"]) & (features["meaning_unread"] == 0)
        is_moved = (features["is_denied"] == 0) & ((corrected > logits) | may_fall)
        return np.where(is_moved, corrected, logits)

    def spans(self, node: int, note: ParsedNote) -> list[Span]:
        likeness = self.seen.likeness
        (row,), (is_near,) = find(likeness.nodes, np.array([node]))
        if not is_near:
            return []
        if likeness.features["meaning_similarity"][row] < SHOWN_SIMILARITY:
            return []
        if likeness.features["meaning_lead"][row] < SHOWN_LEAD:
            return []
        first, last = int(likeness.first[row]), int(likeness.last[row])
        return [note.span(first, last, note.facts.assertion[first])]


def meaning_start(features: Columns) -> Floats:
    """The log-odds that the ranker corrects."""
    worded = features["wording_logit"]
    return np.where(features["meaning_similarity"] > 0, np.maximum(worded, NEAR_START), worded)


def _best_wordings(note: ParsedNote, phrases: list[Phrase], worded: WordedCodes) -> Floats:
    """For each phrase, the quality of the best mention that starts within it."""
    by_token = group_max(worded.mentions.first, worded.mentions.quality, len(note.tokens))
    return np.array([by_token[phrase.places[0]].max() for phrase in phrases])


def _unread(note: ParsedNote, phrases: list[Phrase], worded: WordedCodes) -> Integers:
    is_read = np.zeros(len(note.tokens), dtype=bool)
    for phrase in phrases:
        for tokens in phrase.places:
            is_read[tokens.start : tokens.stop] = True
    first, last = worded.mentions.first[worded.best], worded.mentions.last[worded.best]
    return worded.nodes[~(is_read[first] & is_read[last])]
