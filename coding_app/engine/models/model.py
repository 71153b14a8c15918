"""All that is needed to score a chart. Reading it and walking its tree take numpy alone."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coding_app.encounter import Case
from coding_app.engine.results import Thresholds
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import Fit, Lexicon, Resources, WordingSignal
from coding_app.terminology import CodeSystem
from sampler import Posterior

OPENING = 200


@dataclass
class Model:
    system: CodeSystem
    vocabulary: list[str] = field(repr=False)
    settings: TrainingSettings
    fit: Fit
    trace: list[float] = field(repr=False)
    signals: Resources = field(
        default_factory=Resources, repr=False
    )  # With none, HSLDA's probabilities are the result.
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
    def lexicon(self) -> Lexicon | None:
        wording = self.signals.get(WordingSignal.name)
        return wording.lexicon if wording else None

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
        if not self.chart_folds:
            return None
        return next((self.chart_folds[key] for key in chart_keys(case) if key in self.chart_folds), None)


def chart_keys(case: Case) -> tuple[str, str]:
    """A training chart is known again by its text, or by its id and opening after an addendum."""
    text = " ".join(case.text.split())
    return _digest(text), _digest(f"{case.id}\n{text[:OPENING]}")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
