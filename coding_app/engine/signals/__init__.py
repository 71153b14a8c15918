"""The sources of opinion about a note's codes, each behind one interface and named in one table."""

from coding_app.engine.signals.meaning.encoder import Encoder
from coding_app.engine.signals.meaning.library import (
    EncoderId,
    MissingEncoderError,
    encoder_digest,
    install_encoder,
    installed_encoder,
)
from coding_app.engine.signals.meaning.signal import MEANING_RANKER_FILE, MeaningSignal, meaning_start
from coding_app.engine.signals.meaning.vectors import target_vectors
from coding_app.engine.signals.rules import GuidelineSignal, Ruling
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Resources, Signal, States, TrainingChart
from coding_app.engine.signals.table import SIGNALS, Panel, available_signals, prepare_signals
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
    "MEANING_RANKER_FILE",
    "RANKER_FILE",
    "SIGNALS",
    "UNWORDED",
    "Encoder",
    "EncoderId",
    "Fit",
    "GuidelineSignal",
    "Lexicon",
    "MeaningSignal",
    "Mentions",
    "MissingEncoderError",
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
    "available_signals",
    "build_lexicon",
    "encoder_digest",
    "install_encoder",
    "installed_encoder",
    "lexicon_for",
    "meaning_start",
    "prepare_signals",
    "target_vectors",
    "telling_words",
]
