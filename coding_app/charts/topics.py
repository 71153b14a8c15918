"""Charts in the space of topics: keeping their places under the active model, and finding near neighbours."""

from collections.abc import Mapping, Sequence

import numpy as np
from django.db import transaction

from coding_app.charts.models import CODED, Chart, TopicMix
from coding_app.jobs.models import Job, Priority
from coding_app.jobs.services import enqueue, unfinished_jobs
from coding_app.registry.loading import scorer_for
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import active_version

PLACE_JOB = "charts.place"
POOL_SIZE = 5_000  # The newest coded charts, among which similar ones are sought.
BATCH_SIZE = 16
BATCHES_AT_ONCE = 16


def store_mixes(version: ModelVersion, mixes: Mapping[int, Sequence[float]]) -> None:
    """The charts, given by id, must be locked."""
    arrays = {chart_id: np.array(mix, dtype="<f4") for chart_id, mix in mixes.items()}
    rows = [
        TopicMix(chart_id=chart_id, version=version, top_share=float(mix.max(initial=0)), mix=mix.tobytes())
        for chart_id, mix in arrays.items()
    ]
    replaced = ["version", "top_share", "mix"]
    TopicMix.objects.bulk_create(rows, update_conflicts=True, unique_fields=["chart"], update_fields=replaced)


def request_placing() -> None:
    """Coded charts are not rescored, so their mixes are brought up to date here, a few at a time."""
    version = active_version()
    if version is None or unfinished_jobs(PLACE_JOB).exists():
        return
    pool = Chart.objects.coded().order_by("-pk").values_list("pk", flat=True)[:POOL_SIZE]
    placed = set(TopicMix.objects.filter(pk__in=pool, version=version).values_list("pk", flat=True))
    waiting = [pk for pk in pool if pk not in placed][: BATCH_SIZE * BATCHES_AT_ONCE]
    for start in range(0, len(waiting), BATCH_SIZE):
        enqueue(PLACE_JOB, priority=Priority.BULK, chart_ids=waiting[start : start + BATCH_SIZE])


def place_charts(chart_ids: list[int]) -> None:
    if version := active_version():
        charts = list(Chart.objects.filter(pk__in=chart_ids).select_related("note"))
        results = scorer_for(version).score([chart.as_case([]) for chart in charts], top=1)
        mixes = {chart.pk: scores.topic_mix for chart, scores in zip(charts, results, strict=True)}
        _store_if_still_coded(version, mixes)


def give_up(job: Job) -> None:
    """Mark the charts as having no place, or they would be tried for ever."""
    if version := active_version():
        _store_if_still_coded(version, dict.fromkeys(job.arguments["chart_ids"], ()))


@transaction.atomic
def _store_if_still_coded(version: ModelVersion, mixes: Mapping[int, Sequence[float]]) -> None:
    still_coded = Chart.objects.coded().filter(pk__in=mixes).select_for_update(no_key=True).order_by("pk")
    store_mixes(version, {chart_id: mixes[chart_id] for chart_id in still_coded.values_list("pk", flat=True)})


def similar_charts(chart: Chart, limit: int = 5) -> list[tuple[Chart, float]]:
    """Coded charts, nearest first, with the overlap of the topic mixes (Bhattacharyya's coefficient, 0 to 1)."""
    own = TopicMix.objects.filter(chart=chart).first()
    if own is None or not own.top_share:
        return []
    pool = TopicMix.objects.filter(
        version=own.version_id, top_share__gt=0, chart__state__in=CODED, chart__is_demo=chart.is_demo
    )
    rows = list(pool.exclude(chart=chart).order_by("-pk").values_list("pk", "mix")[:POOL_SIZE])
    if not rows:
        return []
    mixes = np.frombuffer(b"".join(mix for _, mix in rows), dtype="<f4").reshape(len(rows), -1)
    overlap = np.sqrt(mixes) @ np.sqrt(np.frombuffer(own.mix, dtype="<f4"))
    nearest = {rows[row][0]: min(float(overlap[row]), 1) for row in np.argsort(-overlap, kind="stable")[:limit]}
    found = Chart.objects.in_bulk(nearest)
    return [(found[pk], closeness) for pk, closeness in nearest.items() if pk in found]
