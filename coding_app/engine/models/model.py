"""All that is needed to score a chart. Reading it and walking its tree take numpy alone."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coding_app.engine.results import Case, Thresholds
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.terminology import CodeSystem
from sampler import Posterior

OPENING = 200


@dataclass
class WordModel:
    """A sparse linear model for each code. Word w's weights are at `starts[w]:starts[w + 1]`."""

    idf: NDArray[np.float32]
    starts: NDArray[np.int32]
    nodes: NDArray[np.int32]
    weights: NDArray[np.float32]


@dataclass
class Tally:
    """For each sorted key, the charts in which it was seen, and those of them in which its code was assigned."""

    keys: NDArray[np.int64]
    seen: NDArray[np.int32]
    coded: NDArray[np.int32]


@dataclass
class Habits:
    """What coders did with each wording and phrase, and which codes they gave together."""

    entries: Tally  # By lexicon entry, when the whole of it was present.
    codes: Tally  # By node and strength of wording.
    phrases: Tally  # By a hash of up to three terms. A key repeats once for each of its codes.
    phrase_nodes: NDArray[np.int32]
    pairs: Tally  # By first node × tree size + second node.


@dataclass
class Fit:
    """What was learned from one set of charts: all of them, or all but one fold."""

    posterior: Posterior
    charts: int
    code_counts: NDArray[np.int32]
    words: WordModel | None = None
    habits: Habits | None = None
    text_ranker: str = field(default="", repr=False)  # Rankers are in LightGBM's text format, or empty.


@dataclass
class Model:
    system: CodeSystem
    vocabulary: list[str] = field(repr=False)
    settings: TrainingSettings
    fit: Fit
    trace: list[float] = field(repr=False)
    lexicon: Lexicon | None = None
    wording_ranker: str = field(default="", repr=False)
    context_ranker: str = field(default="", repr=False)
    folds: list[Fit] = field(default_factory=list)
    chart_folds: dict[str, int] = field(default_factory=dict, repr=False)  # By the keys of `chart_keys`.
    thresholds: Thresholds = field(default_factory=Thresholds)
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def posterior(self) -> Posterior:
        return self.fit.posterior

    @property
    def training_charts(self) -> int:
        return self.fit.charts

    @property
    def is_starter(self) -> bool:
        return self.fit.charts == 0

    def tree_probabilities(self, topic_mix: ArrayLike) -> NDArray[np.float64]:
        """HSLDA's probability of each code or anything under it, in the order of `system.codes`."""
        return self.posterior.node_proba(topic_mix)

    def fold_of(self, case: Case) -> int | None:
        """The fold that held this chart out, if it was among the training charts."""
        return next((self.chart_folds[key] for key in chart_keys(case) if key in self.chart_folds), None)


def chart_keys(case: Case) -> tuple[str, str]:
    """A training chart is known again by its text, or by its id and opening after an addendum."""
    text = " ".join(case.text.split())
    return _digest(text), _digest(f"{case.id}\n{text[:OPENING]}")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
