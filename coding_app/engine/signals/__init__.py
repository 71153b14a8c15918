"""The sources of opinion about a note's codes, each behind one interface and named in one table."""

from coding_app.engine.signals.rules import GuidelineSignal, Ruling
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Resources, Signal, States, TrainingChart
from coding_app.engine.signals.table import SIGNALS, Panel, prepare_signals
from coding_app.engine.signals.tally import Tally
from coding_app.engine.signals.topics import TopicOpinion, TopicSignal, telling_words
from coding_app.engine.signals.wording.building import build_lexicon, lexicon_for
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.mentions import CLEARLY, Mentions
from coding_app.engine.signals.wording.signal import (
    RANKER_FILE,
    UNWORDED,
    WordingOpinion,
    WordingResources,
    WordingSignal,
)
from coding_app.engine.signals.wording.titles import Requirement

__all__ = [
    "CLEARLY",
    "RANKER_FILE",
    "SIGNALS",
    "UNWORDED",
    "Fit",
    "GuidelineSignal",
    "Lexicon",
    "Mentions",
    "ObservedChart",
    "Opinion",
    "Panel",
    "Requirement",
    "Resources",
    "Ruling",
    "Signal",
    "States",
    "Tally",
    "TopicOpinion",
    "TopicSignal",
    "TrainingChart",
    "WordingOpinion",
    "WordingResources",
    "WordingSignal",
    "build_lexicon",
    "lexicon_for",
    "prepare_signals",
    "telling_words",
]
