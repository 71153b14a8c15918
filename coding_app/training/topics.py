"""What a model's topics are about."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from coding_app.charts.models import Chart, ChartQuerySet, TopicMix
from coding_app.engine.model import Model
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


def top_words(model: Model, topic: int, count: int) -> list[tuple[str, float]]:
    weights = model.posterior.topic_words[topic]
    return [(model.vocabulary[word], float(weights[word])) for word in np.argsort(-weights, kind="stable")[:count]]


def _leaning_mix(model: Model, topic: int) -> np.ndarray:
    mix = (1 - EMPHASIS) * model.posterior.topic_shares
    mix[topic] += EMPHASIS
    return mix


def codes_of_topic(model: Model, topic: int, count: int) -> list[Effect]:
    """The billable codes whose probability the topic raises most."""
    usual, leaning = map(model.tree_probabilities, (model.posterior.topic_shares, _leaning_mix(model, topic)))
    gain = (leaning - usual) * model.system.leaves
    system = model.system
    return [
        Effect(topic, system.codes[node], system.titles[node], 100 * usual[node], 100 * leaning[node])
        for node in np.argsort(-gain, kind="stable")[:count]
        if gain[node] > 0
    ]


def topics_of_code(model: Model, code: str, count: int) -> list[Effect]:
    """The topics that raise the code's probability most."""
    node, shares = model.system.index[code], model.posterior.topic_shares
    usual = 100 * model.tree_probabilities(shares)[node]
    leaning = [100 * model.tree_probabilities(_leaning_mix(model, topic))[node] for topic in range(len(shares))]
    best = sorted(range(len(shares)), key=lambda topic: -leaning[topic])[:count]
    title = model.system.title(code)
    return [Effect(topic, code, title, usual, leaning[topic]) for topic in best if leaning[topic] > usual]


def example_charts(version: ModelVersion, topic: int) -> QuerySet[TopicMix]:
    mixes = TopicMix.objects.filter(version=version, top_topic=topic, top_share__gt=0)
    return mixes.select_related("chart").defer("mix").order_by("-top_share")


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
    from coding_app.engine.vocabulary import Vocabulary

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
