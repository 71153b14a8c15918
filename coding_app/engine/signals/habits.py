"""What this hospital's coders did when a code's wording was in the note."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coding_app.engine.arrays import (
    Columns,
    Integers,
    aligned,
    among,
    sigmoid,
)
from coding_app.engine.reading import ParsedNote
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal, TrainingChart
from coding_app.engine.signals.tally import Tally
from coding_app.engine.signals.wording.signal import WordingObservation, WordingSignal

STRENGTHS = (0.15, 0.35, 0.6)  # The qualities of mention at which a wording counts as stronger.
PRIOR_CHARTS = 1.5  # What the wording alone suggests counts for so many charts.


@dataclass
class Habits:
    entries: Tally  # By lexicon entry, whether the whole of it was there, and whether it was present.
    codes: Tally  # By node, strength of wording, and whether it was denied.


class HabitKeys(NamedTuple):
    """For each code that is worded in a note, its key in each tally."""

    nodes: Integers
    entries: Integers
    codes: Integers


class HabitSignal(Signal):
    name = "habits"
    needs = (WordingSignal.name,)
    state_kind = Habits
    learns_from_observations = True

    def observe(self, note: ParsedNote, chart: ObservedChart) -> HabitKeys:
        worded = chart.observations[WordingSignal.name].worded
        mentions, best = worded.mentions, worded.best
        is_clear = mentions.is_whole[best] & (worded.features["is_subsumed"] == 0)
        strength = np.searchsorted(STRENGTHS, worded.features["quality"])
        return HabitKeys(
            nodes=worded.nodes,
            entries=mentions.entry[best].astype(np.int64) * 4 + is_clear * 2 + mentions.is_present[best],
            codes=worded.nodes.astype(np.int64) * 8 + strength * 2 + worded.features["is_denied"].astype(np.int64),
        )

    def fit(self, charts: Sequence[TrainingChart], vocabulary_size: int) -> Habits:
        is_coded = np.concatenate([among(chart.observation.nodes, chart.labels) for chart in charts])
        return Habits(
            entries=Tally.of(np.concatenate([chart.observation.entries for chart in charts]), is_coded),
            codes=Tally.of(np.concatenate([chart.observation.codes for chart in charts]), is_coded),
        )

    def read(self, fit: Fit, chart: ObservedChart) -> Opinion:
        return _HabitOpinion(
            fit.states[self.name], chart.observations[self.name], chart.observations[WordingSignal.name]
        )


@dataclass
class _HabitOpinion(Opinion):
    habits: Habits
    keys: HabitKeys
    wording: WordingObservation

    def features(self, nodes: Integers) -> Columns:
        """How often this wording was really coded, shrunk towards what the wording alone suggests."""
        expected = sigmoid(self.wording.logits)
        counts = {
            "entry": self.habits.entries.look_up(self.keys.entries),
            "code": self.habits.codes.look_up(self.keys.codes),
        }
        features = {}
        for name, (seen, coded) in counts.items():
            features[f"{name}_seen"] = seen
            features[f"{name}_coded"] = coded
            features[f"{name}_rate"] = (coded + PRIOR_CHARTS * expected) / (seen + PRIOR_CHARTS)
        return aligned(self.keys.nodes, features, nodes)
