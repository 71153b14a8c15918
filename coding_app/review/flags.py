"""Keeping a chart's flags true as people decide: the queue's counts, and the model's view of codes added by hand."""

from django.db import transaction
from django.utils import timezone

from coding_app.charts.models import Chart, Scoring
from coding_app.charts.scoring import FLAG_FIELDS, count_flags
from coding_app.jobs.models import Priority
from coding_app.jobs.services import enqueue
from coding_app.registry.loading import scorer_for
from coding_app.registry.services import active_version
from coding_app.review.models import Origin
from coding_app.review.worksheet import Worksheet

ASSESS_JOB = "review.assess_added"
LIKELY = 0.5


def review_flags(chart: Chart) -> None:
    """Count what is still open on a locked chart, which the caller saves, and have any new code assessed."""
    if not chart.scored:
        return
    sheet = Worksheet(chart, for_page=False)
    if not sheet.has_decisions:
        count_flags(chart, sheet.scores)
        return
    # A chart that came without codes has no "missing" flags, but a likely suggestion is still work to do.
    likely = [] if chart.submitted_codes else [row for row in sheet.suggested if (row.score.probability or 0) >= LIKELY]
    missing = sum(row.score.probability or 0 for row in sheet.missing + likely)
    wrong = sum(1 - (row.score.probability or 0) for row in sheet.coded if row.doubtful or row.breaks_rule)
    chart.risk = round(missing + wrong, 3)
    chart.missing_count, chart.doubtful_count = len(sheet.missing), sheet.doubtful_count

    added = {row.code for row in sheet.coded if row.is_added_by_hand}
    if added - {score["code"] for score in chart.scoring.added}:
        enqueue(ASSESS_JOB, priority=Priority.INTERACTIVE, key=str(chart.pk), chart_id=chart.pk)


def review_rescored(chart_ids: list[int]) -> None:
    for chart in Chart.objects.filter(pk__in=chart_ids).select_related("scoring"):
        review_flags(chart)
        chart.save(update_fields=FLAG_FIELDS)


def assess_added(chart_id: int) -> None:
    """Judge the codes that were added by hand as those that came with the chart were judged."""
    version = active_version()
    as_scored = Chart.objects.filter(pk=chart_id, scored_at__isnull=False, scoring__version=version)
    chart = as_scored.select_related("note").first()
    if version is None or chart is None:
        return  # It is about to be rescored, which asks for this again.
    by_hand = set(chart.decisions.filter(origin=Origin.MANUAL).values_list("code", flat=True))
    [scores] = scorer_for(version).score([chart.as_case(chart.codes)], thresholds=version.thresholds)
    with transaction.atomic():
        locked = Chart.objects.select_for_update(no_key=True).filter(pk=chart_id, scored_at=chart.scored_at).first()
        if locked is None:
            return
        added = [score.to_json() for score in scores.assigned if score.code in by_hand]
        Scoring.objects.filter(chart=locked).update(added=added)
        locked.scored_at = timezone.now()  # An open page sees by this that there is news.
        review_flags(locked)
        locked.save(update_fields=["scored_at", *FLAG_FIELDS])
