"""What a model's topics are about."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from django.conf import settings

from coding_app.charts.models import Chart, ChartQuerySet, TopicMix
from coding_app.charts.topics import POOL_SIZE
from coding_app.engine.arrays import top
from coding_app.engine.models import Model
from coding_app.jobs.models import Job, Priority
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import enqueue
from coding_app.registry.loading import model_for
from coding_app.registry.models import ModelVersion
from coding_app.training.models import Coherence

COHERENCE_JOB = "training.coherence"
COHERENCE_WORDS = 10
LEAST_CHARTS, MOST_CHARTS = 20, 2000
# A topic's effect on a code is seen in a note that is this much about the topic and otherwise average. A note that
# is wholly one topic lies far outside what the regression was fitted on.
EMPHASIS = 0.3


@dataclass(frozen=True)
class Effect:
    """A code's probability in an average note, and in one that leans to the topic."""

    topic: int
    code: str
    title: str
    usual_percent: float
    leaning_percent: float


class Topics:
    """One model's topics, with every code's probability in an average note and in one that leans to each topic."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.system, self.shares = model.system, model.posterior.topic_shares
        leaning_mixes = (1 - EMPHASIS) * self.shares + EMPHASIS * np.eye(len(self.shares))
        self._usual = (100 * model.tree_probabilities(self.shares)).astype(np.float32)
        self._leaning = np.array([100 * model.tree_probabilities(mix) for mix in leaning_mixes], np.float32)

    def top_words(self, topic: int, count: int) -> list[tuple[str, float]]:
        weights = self._model.posterior.topic_words[topic]
        return [(self._model.vocabulary[word], float(weights[word])) for word in top(weights, count)]

    def codes_of_topic(self, topic: int, count: int) -> list[Effect]:
        """The billable codes whose probability the topic raises most."""
        gains = (self._leaning[topic] - self._usual) * self.system.leaves
        return [self._effect(topic, node) for node in top(gains, count).tolist()]

    def topics_of_code(self, code: str, count: int) -> list[Effect]:
        """The topics that raise the code's probability most."""
        node = self.system.index[code]
        return [self._effect(topic, node) for topic in top(self._leaning[:, node] - self._usual[node], count).tolist()]

    def _effect(self, topic: int, node: int) -> Effect:
        usual, leaning = float(self._usual[node]), float(self._leaning[topic, node])
        return Effect(topic, self.system.codes[node], self.system.titles[node], usual, leaning)


def topics_of(version: ModelVersion) -> Topics:
    return _topics(version, version.sha256)


@lru_cache(maxsize=1)
def _topics(version: ModelVersion, sha256: str) -> Topics:
    """The hash is part of the key because a restored database can give the same number to another model."""
    return Topics(model_for(version))


def example_charts(version: ModelVersion, topic: int, count: int) -> list[tuple[Chart, float]]:
    """The recent charts with the largest share of the topic. A note's main topic is often just its boilerplate."""
    mixes = TopicMix.objects.filter(version=version, top_share__gt=0).order_by("-pk")
    rows = list(mixes.values_list("pk", "mix")[:POOL_SIZE])
    shares = np.array([np.frombuffer(mix, "<f4")[topic] for _, mix in rows])
    best = {rows[row][0]: float(shares[row]) for row in top(shares, count)}
    charts = Chart.objects.in_bulk(best)
    return [(charts[pk], share) for pk, share in best.items() if pk in charts]


def npmi(occurs: np.ndarray) -> float | None:
    """The mean normalised pointwise mutual information of pairs of words, from a documents × words table of booleans.

    It is -1 for words that never meet, 0 for independent ones and 1 for those that always do. Words that no
    document has are left out.
    """
    values = []
    for first, second in combinations(occurs.T[occurs.any(axis=0)], 2):
        both = (first & second).mean()
        if 0 < both < 1:
            values.append(np.log(both / (first.mean() * second.mean())) / -np.log(both))
        else:
            values.append(-1 if both == 0 else 0)  # Words in every document say nothing about each other.
    return round(float(np.mean(values)), 3) if values else None


def _reference_charts() -> tuple[bool, ChartQuerySet]:
    """The newest real charts, or the demo's while there are too few."""
    charts = Chart.objects.filter(code_system=settings.CODE_SYSTEM).order_by("-pk")
    is_demo = charts.filter(is_demo=False)[:LEAST_CHARTS].count() < LEAST_CHARTS
    return is_demo, charts.filter(is_demo=is_demo)[:MOST_CHARTS]


def current_coherence(version: ModelVersion) -> tuple[Coherence | None, bool]:
    """What has been measured, and whether a measurement is under way. One starts when the charts have doubled."""
    known = Coherence.objects.filter(version=version).first()
    is_demo, charts = _reference_charts()
    count = charts.count()
    if count < LEAST_CHARTS or (known and known.is_demo == is_demo and count < 2 * known.charts):
        return known, False
    last = Job.objects.filter(kind=COHERENCE_JOB, key=str(version.pk)).order_by("pk").last()
    if last is None or last.state == Job.State.DONE:
        last = enqueue(COHERENCE_JOB, priority=Priority.INTERACTIVE, key=str(version.pk), version_id=version.pk)
    return known, not last.is_finished


def measure_coherence(job: RunningJob, *, version_id: int) -> None:
    from coding_app.engine.reading import Vocabulary

    model = model_for(ModelVersion.objects.get(pk=version_id))
    vocabulary = Vocabulary(model.vocabulary)
    leading = np.argsort(-model.posterior.topic_words, axis=1, kind="stable")[:, :COHERENCE_WORDS]
    is_demo, charts = _reference_charts()
    texts = list(charts.values_list("note__text", flat=True))
    occurs = np.zeros((len(texts), *leading.shape), bool)
    for row, text in enumerate(texts):
        job.progress(row / len(texts))
        occurs[row] = np.isin(leading, vocabulary.encode(text))
    values = [npmi(occurs[:, topic]) for topic in range(len(leading))]
    measured = {"is_demo": is_demo, "charts": len(texts), "values": values}
    Coherence.objects.update_or_create(version_id=version_id, defaults=measured)
