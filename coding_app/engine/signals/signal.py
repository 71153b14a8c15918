"""What a signal is: one source of opinion about which codes a note has. The ranker weighs them all."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding_app.encounter import Stay
from coding_app.engine.archive import Named
from coding_app.engine.arrays import Columns, Floats, Integers
from coding_app.engine.reading import ParsedNote
from coding_app.engine.results import Span
from coding_app.engine.signals.tally import Tally
from coding_app.terminology import CodeSystem
from sampler import Posterior


class Resources(Named):
    """What each of a model's signals has before it sees any chart, or None."""


class States(Named):
    """What each signal has learned."""


@dataclass
class Fit:
    """What was learned from one set of charts: all of them, or all but one fold."""

    posterior: Posterior
    charts: int
    code_counts: NDArray[np.int32]
    states: States = field(default_factory=States)
    code_pairs: Tally | None = None  # By first node × tree size + second node.
    text_ranker: str = field(default="", repr=False)  # Rankers are in LightGBM's text format, or empty.


class Topics(NamedTuple):
    mix: Floats
    of_words: Integers


@dataclass
class ObservedChart:
    """All that can be seen in a chart without training. `words` are its numbers in the model's vocabulary."""

    words: Integers
    stay: Stay = Stay()
    observations: dict[str, Any] = field(default_factory=dict)  # By signal.
    _topics: dict[int, Topics] = field(default_factory=dict, repr=False)

    def topics(self, fit: Fit) -> Topics:
        if id(fit) not in self._topics:
            self._topics[id(fit)] = Topics(*fit.posterior.infer(self.words))
        return self._topics[id(fit)]


class TrainingChart(NamedTuple):
    """`observation` is what the signal being fitted saw in the note, if it asks for that."""

    words: Integers
    labels: Integers
    observation: Any = None


class Opinion(ABC):
    """What one signal makes of one chart. A node is a code's number in the tree."""

    def proposals(self) -> Integers:
        """The nodes that it thinks worth weighing."""
        return np.zeros(0, dtype=np.int64)

    @abstractmethod
    def features(self, nodes: Integers) -> Columns:
        """Named columns for the ranker, with a row for each of the sorted `nodes`, whoever proposed it."""

    def start(self, nodes: Integers) -> Floats | None:
        """Log-odds that hold even with no trained ranker, if it has any. The highest of any signal's is taken."""
        return None

    def revise(self, nodes: Integers, logits: Floats, features: Columns) -> Floats:
        """The starting log-odds, corrected in the light of every signal's features. This too needs no training."""
        return logits

    def decide(self, nodes: Integers, logits: Floats, features: Columns) -> Floats:
        """The last word on the starting log-odds, after the prior."""
        return logits

    def spans(self, node: int, note: ParsedNote) -> list[Span]:
        """Where the note supports a code. They are shown if the code's own wording is not clearly there."""
        return []


class Signal(ABC):
    """A new one is a subclass, and an entry in `SIGNALS`.

    Its resources and its state are dataclasses of arrays and JSON values, saved in the model file under its name.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1  # Raise it, with a step in `models.upgrades`, when a saved field or a feature changes.
    needs: ClassVar[tuple[str, ...]] = ()  # Earlier signals whose observations it reads.
    resources_kind: ClassVar[type | None] = None
    state_kind: ClassVar[type | None] = None
    # If so, it is fitted once the notes have been read, on a sample of them. If not, beside HSLDA, on every chart.
    learns_from_observations: ClassVar[bool] = False

    def __init__(self, system: CodeSystem, resources: Any) -> None:
        self.system = system
        self.resources = resources

    @classmethod
    def suits(cls, system: CodeSystem) -> bool:
        """Whether a new model for this code system can have it."""
        return True

    @classmethod
    def prepare(cls, system: CodeSystem) -> Any:
        """Its resources for a new model."""
        return None

    @classmethod
    def agrees_with(cls, resources: Any, state: Any, tree_size: int, vocabulary_size: int) -> bool:
        """Whether what was loaded for it belongs to the model's tree and vocabulary. The state may be None."""
        return True

    def observe(self, note: ParsedNote, chart: ObservedChart) -> Any:
        """What it sees in a note whatever it has learned. The result is kept in `chart.observations`."""
        return None

    def fit(self, charts: Sequence[TrainingChart], vocabulary_size: int) -> Any:
        """Its state. This is called, perhaps on several threads, for all the charts and for all but each fold."""
        return None

    @abstractmethod
    def read(self, fit: Fit, chart: ObservedChart) -> Opinion:
        """Its own state is `fit.states[name]`."""
