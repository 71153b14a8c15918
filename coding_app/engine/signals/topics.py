"""HSLDA's probability of each code, from the note's topics."""

import numpy as np

from coding_app.engine.arrays import Columns, Floats, Integers, logit, top
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal
from coding_app.terminology import CodeSystem

PROPOSED = 60
SHOWN_WORDS = 5
# With no wording in the note, topics alone speak for a code: faintly, until they come from real charts.
LEAST_TRUST, MOST_ADDED_TRUST, CHARTS_FOR_HALF = 0.02, 0.3, 100


class TopicSignal(Signal):
    """It has no state of its own: every model has a posterior, which the pages use too."""

    name = "topics"

    def read(self, fit: Fit, chart: ObservedChart) -> "TopicOpinion":
        return TopicOpinion(self.system, fit, chart)


class TopicOpinion(Opinion):
    def __init__(self, system: CodeSystem, fit: Fit, chart: ObservedChart) -> None:
        self._system, self._fit = system, fit
        self._at_or_below, self._itself = fit.posterior.node_and_label_proba(chart.topics(fit).mix)

    def likeliest(self, count: int) -> Integers:
        return top(self._itself, count)

    def probabilities(self, nodes: Integers) -> Floats:
        """Of each code itself; or, for one that is never assigned itself, of anything beneath it."""
        return np.where(self._itself[nodes] > 0, self._itself[nodes], self._at_or_below[nodes])

    def along(self, paths: Integers) -> Floats:
        """The probability of each node of some paths, or anything beneath it. Padding has 1."""
        return np.where(paths >= 0, self._at_or_below[paths], 1)

    def proposals(self) -> Integers:
        return self.likeliest(PROPOSED)

    def features(self, nodes: Integers) -> Columns:
        logits = logit(self.probabilities(nodes))
        frequencies = (self._fit.code_counts[nodes] + 0.1) / (self._fit.charts + 1)
        return {
            "hslda_logit": logits,
            "hslda_category": logit(self._at_or_below[self._system.categories[nodes]]),
            "hslda_lift": logits - np.log(frequencies),
        }

    def start(self, nodes: Integers) -> Floats:
        trust = LEAST_TRUST + MOST_ADDED_TRUST * self._fit.charts / (self._fit.charts + CHARTS_FOR_HALF)
        return logit(trust * self.probabilities(nodes) + 1e-5)


def telling_words(system: CodeSystem, fit: Fit, words: Integers, nodes: Integers) -> list[list[int]]:
    """For each node, the note's words whose topics do most to raise the path down to it."""
    if not len(nodes) or not len(words):
        return [[] for _ in nodes]
    posterior, paths = fit.posterior, system.paths(nodes)
    coefficients = posterior.coefficients(paths.clip(min=0).ravel()).reshape(*paths.shape, -1)
    topic_pull = np.where((paths >= 0)[..., None], coefficients, 0).sum(axis=1)
    topic_pull -= topic_pull.mean(axis=1, keepdims=True)

    distinct, counts = np.unique(words, return_counts=True)
    joint = posterior.topic_words[:, distinct] * posterior.topic_shares[:, None].astype(np.float32)
    topic_given_word = joint / joint.sum(axis=0).clip(1e-30)
    word_pull = np.einsum("nk,kw->nw", topic_pull, topic_given_word) * np.sqrt(counts)

    shown = min(SHOWN_WORDS, len(distinct))
    strongest = np.argpartition(-word_pull, shown - 1, axis=1)[:, :shown]
    return np.sort(distinct[strongest]).tolist()
