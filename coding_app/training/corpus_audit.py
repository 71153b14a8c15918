"""The corpus audit: the model goes through the coded charts and lists the codes that it doubts most.

The scorer judges a chart that the model learned from by out-of-fold scores, so it cannot vouch for its own mistakes.
"""

from django.db import transaction
from django.db.models import F, QuerySet

from coding_app.charts.models import CODED, Chart
from coding_app.jobs.running import RunningJob
from coding_app.registry.loading import scorer_for
from coding_app.training.findings import benefit_of_the_doubt, doubtful_codes, missing_codes
from coding_app.training.models import CorpusAudit, Finding

AUDIT_JOB = "training.audit"
CHARTS_A_JOB = 200
_CHARTS_AT_ONCE = 20


def audit_charts(job: RunningJob, *, audit_id: int, chart_ids: list[int]) -> None:
    audit = CorpusAudit.objects.filter(pk=audit_id).select_related("version").first()
    if audit is None:
        return
    scorer = scorer_for(audit.version)
    for start in range(0, len(chart_ids), _CHARTS_AT_ONCE):
        job.progress(start / len(chart_ids))
        batch = Chart.objects.coded().filter(pk__in=chart_ids[start : start + _CHARTS_AT_ONCE])
        charts = list(batch.select_related("note"))
        cases = [chart.as_case(chart.codes) for chart in charts]
        scored = scorer.score(cases, thresholds=audit.version.thresholds)
        findings = [
            Finding(
                audit=audit,
                chart=chart,
                revision=chart.revision,
                code=score.code,
                is_missing=is_missing,
                probability=score.probability or 0,
                rank=-(score.probability or 0) if is_missing else benefit_of_the_doubt(scorer.model, case, score),
                swap_to=score.swap_to or "",
            )
            for chart, case, scores in zip(charts, cases, scored, strict=True)
            for is_missing, codes in ((False, doubtful_codes(scores)), (True, missing_codes(scores)))
            for score in codes
        ]
        with transaction.atomic():
            if not CorpusAudit.objects.filter(pk=audit_id).exists():
                return
            remaining = set(batch.values_list("pk", flat=True))
            Finding.objects.bulk_create([row for row in findings if row.chart_id in remaining], ignore_conflicts=True)


def open_findings(audit: CorpusAudit) -> QuerySet[Finding]:
    """Those on charts that nobody has reopened or changed since."""
    return audit.findings.filter(chart__state__in=CODED, chart__revision=F("revision"))


def ranked_findings(audit: CorpusAudit, *, missing: bool) -> QuerySet[Finding]:
    """The surest first."""
    return open_findings(audit).filter(is_missing=missing).order_by("rank", "pk")
