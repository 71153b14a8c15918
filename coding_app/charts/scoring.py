"""Keeping every unfinished chart's suggestions in step with its note and the active model.

A job names charts, and scores those that still need it, so it can be sent twice or late without harm.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts import lifecycle
from coding_app.charts.models import CODED, UNSCORED, Chart, ChartQuerySet, Event, Scoring, State
from coding_app.charts.signals import rescored
from coding_app.charts.topics import store_mixes
from coding_app.engine.results import DOUBTS, Flag, Scores
from coding_app.jobs.models import Job, Priority
from coding_app.jobs.services import enqueue
from coding_app.registry.loading import scorer_for
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import active_version

logger = logging.getLogger(__name__)

SCORE_JOB = "charts.score"
RESCORE_JOB = "charts.rescore"
FLAG_FIELDS = ["risk", "missing_count", "doubtful_count"]
BATCH_SIZE = 16  # Small, because a coder's upload waits for the batch in hand.


def request_scoring(chart_ids: Sequence[int], priority: int, batch_size: int = BATCH_SIZE) -> None:
    for start in range(0, len(chart_ids), batch_size):
        enqueue(SCORE_JOB, priority=priority, chart_ids=list(chart_ids[start : start + batch_size]))


def _threshold_key(version: ModelVersion) -> str:
    return f"{version.missing_threshold!r} {version.unsupported_threshold!r}"


def _needing(version: ModelVersion) -> ChartQuerySet:
    current = Q(scored_at__isnull=False, scoring__version=version, scoring__thresholds=_threshold_key(version))
    return Chart.objects.filter(code_system=version.code_system).exclude(state__in=CODED).exclude(current)


def score_charts(chart_ids: list[int]) -> None:
    version = active_version()
    if version is None:
        return  # Activating the first model sends every waiting chart again.
    for chart in Chart.objects.filter(pk__in=chart_ids, state=State.WAITING).exclude(code_system=version.code_system):
        _set_aside(chart.pk, f"The chart is in {chart.system.label}, and the active model is for another code system.")
    charts = list(_needing(version).filter(pk__in=chart_ids).select_related("note").order_by("pk"))
    if not charts:
        return
    scorer = scorer_for(version)
    try:
        results = scorer.score(
            [chart.as_case(chart.submitted_codes) for chart in charts], thresholds=version.thresholds
        )
    except Exception:
        if len(chart_ids) == 1:
            raise
        logger.exception("A batch could not be scored, so its charts will be tried one by one.")
        request_scoring([chart.pk for chart in charts], Priority.NORMAL, batch_size=1)
    else:
        _store(version, charts, results)


@transaction.atomic
def _store(version: ModelVersion, charts: list[Chart], results: list[Scores]) -> None:
    ids = [chart.pk for chart in charts]
    locked = Chart.objects.select_for_update(no_key=True).order_by("pk").in_bulk(ids)
    active = active_version()
    if active is None or (active.pk, active.thresholds) != (version.pk, version.thresholds):
        return  # The change of model has sent these charts again.
    addenda = dict(_needing(version).filter(pk__in=ids).values_list("pk", "note__addendum_starts"))
    # Any other was finished, scored or added to meanwhile.
    wanted = [addenda.get(chart.pk) == chart.note.addendum_starts for chart in charts]
    store_scores(version, {locked[pk]: scores for pk, scores in compress(zip(ids, results, strict=True), wanted)})


def store_scores(version: ModelVersion, results: dict[Chart, Scores]) -> None:
    """Replace locked charts' suggestions. Their codes, decisions and revisions are not touched.

    Rows are written together, because on SQLite every other worker waits until this is done.
    """
    scorings = [
        Scoring(
            chart=chart,
            version=version,
            thresholds=_threshold_key(version),
            scores=replace(scores, token_topics=[]).to_json(),
            token_topics=np.array(scores.token_topics, dtype="<i4").tobytes(),
        )
        for chart, scores in results.items()
    ]
    replaced = ["version", "thresholds", "scores", "added", "token_topics"]
    Scoring.objects.bulk_create(scorings, update_conflicts=True, unique_fields=["chart"], update_fields=replaced)
    store_mixes(version, {chart.pk: scores.topic_mix for chart, scores in results.items()})
    for chart, scores in results.items():
        if chart.state in UNSCORED:
            lifecycle.make(chart, lifecycle.SCORE, None)
        chart.scored_at = timezone.now()
        count_flags(chart, scores)
        chart.save(update_fields=["state", "attention", "scored_at", *FLAG_FIELDS])
    Event.objects.bulk_create(Event(chart=chart, kind=Event.Kind.SCORED, version=version) for chart in results)
    rescored.send(sender=Chart, charts=[chart for chart in results if chart.revision])


def count_flags(chart: Chart, scores: Scores) -> None:
    """What the queue shows of a chart on which nothing has been decided."""
    chart.risk = scores.risk
    chart.missing_count = sum(Flag.MISSING in score.flags for score in scores.suggestions)
    chart.doubtful_count = sum(not DOUBTS.isdisjoint(score.flags) for score in scores.assigned)


def give_up(job: Job) -> None:
    """A job has used up its attempts. One chart may have killed the worker, so only a chart alone is blamed."""
    chart_ids = job.arguments["chart_ids"]
    if len(chart_ids) > 1:
        request_scoring(chart_ids, job.priority, batch_size=1)
    else:
        _set_aside(chart_ids[0], f"Scoring failed: {job.error}")


@transaction.atomic
def _set_aside(chart_id: int, cause: str) -> None:
    """A chart that has older suggestions keeps them, and stays in the queue."""
    if chart := Chart.objects.select_for_update(no_key=True).filter(pk=chart_id, state=State.WAITING).first():
        lifecycle.make(chart, lifecycle.SET_ASIDE, None, " ".join(cause.split()))
        chart.save()
        Event.objects.create(chart=chart, kind=Event.Kind.SET_ASIDE, text=cause)


@transaction.atomic
def retry_chart(*, actor: User | None, chart: Chart) -> None:
    require_role(actor, Role.ADMIN)
    if aside := Chart.objects.select_for_update(no_key=True).filter(pk=chart.pk, state=State.SET_ASIDE).first():
        lifecycle.make(aside, lifecycle.RETRY, actor)
        aside.save()
        request_scoring([chart.pk], Priority.INTERACTIVE)


def rescore_unfinished() -> None:
    """Charts that someone is working on, or may be waiting for, go first."""
    version = active_version()
    if version is None:
        return
    stale = _needing(version).order_by("-priority", "pk")
    urgent = list(
        stale.filter(Q(holder__isnull=False) | Q(state=State.WAITING, source="")).values_list("pk", flat=True)
    )
    request_scoring(urgent, Priority.NORMAL)
    skip = set(urgent)
    request_scoring([pk for pk in stale.values_list("pk", flat=True) if pk not in skip], Priority.BULK)
