"""The dashboard's figures. Real and synthetic charts are never counted together."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from django.db.models import Count, Min, Q, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from coding_app.charts.models import CODED, Chart, Purpose
from coding_app.review.models import Audit, AuditState, Decision, Origin, Verdict

AGE_BANDS = {"< 1": (0, 1), "1–2": (1, 3), "3–6": (3, 7), "7–13": (7, 14), "14–29": (14, 30), "30+": (30, 100_000)}
PROBABILITY_EDGES = (0, 20, 40, 60, 80, 100)


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def fraction(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True)
class Figures:
    """All but the backlog cover the period. Decisions count on the day their chart was finished."""

    backlog_by_age: dict[str, int]
    oldest_waiting: datetime | None
    finished_by_day: dict[date, int]
    finished_by_coder: dict[str, int]
    recovered_by_day: dict[date, int]  # Suggested codes accepted onto charts that came already coded.
    acceptance_by_probability: dict[str, Share]  # Accepted, of the suggestions that were accepted or rejected.
    audits_by_outcome: dict[str, int]

    @property
    def backlog(self) -> int:
        return sum(self.backlog_by_age.values())

    @property
    def finished(self) -> int:
        return sum(self.finished_by_day.values())

    @property
    def recovered(self) -> int:
        return sum(self.recovered_by_day.values())

    @property
    def acceptance(self) -> Share:
        bands = self.acceptance_by_probability.values()
        return Share(sum(band.part for band in bands), sum(band.whole for band in bands))

    @property
    def agreement(self) -> Share:
        """Charts approved as they stood, of those that an auditor has judged."""
        return Share(self.audits_by_outcome["Approved"], sum(self.audits_by_outcome.values()))


def gather(*, days: int, is_demo: bool) -> Figures:
    today = timezone.localdate()
    calendar = [today - timedelta(days=ago) for ago in reversed(range(days))]
    since = datetime.combine(calendar[0], time.min, timezone.get_current_timezone())
    charts = Chart.objects.filter(is_demo=is_demo)
    backlog = _backlog(charts.exclude(state__in=CODED))
    finished = charts.filter(finished_at__gte=since)
    suggested = Decision.objects.filter(chart__in=finished, origin=Origin.SUGGESTED).exclude(verdict="")
    recovered = suggested.filter(verdict=Verdict.ACCEPTED).exclude(chart__purpose=Purpose.CODE)
    return Figures(
        oldest_waiting=backlog.pop("oldest"),
        backlog_by_age={label: backlog[f"band{index}"] for index, label in enumerate(AGE_BANDS)},
        finished_by_day=_by_day(finished, "finished_at", calendar),
        finished_by_coder=dict(finished.values_list("assignee__username").annotate(n=Count("pk")).order_by("-n")),
        recovered_by_day=_by_day(recovered, "chart__finished_at", calendar),
        acceptance_by_probability=_acceptance(suggested),
        audits_by_outcome=Audit.objects.filter(chart__is_demo=is_demo, drawn_at__gte=since).aggregate(
            Approved=Count("pk", filter=Q(state=AuditState.APPROVED)),
            Returned=Count("pk", filter=Q(state__in=[AuditState.RETURNED, AuditState.ANSWERED])),
            Settled=Count("pk", filter=Q(state=AuditState.SETTLED)),
        ),
    )


def _backlog(charts: QuerySet[Chart]) -> dict:
    now = timezone.now()
    bands = {
        f"band{index}": Count(
            "pk", filter=Q(created_at__lte=now - timedelta(days=least), created_at__gt=now - timedelta(days=most))
        )
        for index, (least, most) in enumerate(AGE_BANDS.values())
    }
    return charts.aggregate(oldest=Min("created_at"), **bands)


def _by_day(rows: QuerySet, moment: str, calendar: list[date]) -> dict[date, int]:
    counts = dict(rows.order_by().values_list(TruncDate(moment)).annotate(Count("pk")))
    return {day: counts.get(day, 0) for day in calendar}


def _acceptance(decisions: QuerySet[Decision]) -> dict[str, Share]:
    counts = {}
    for low, high in pairwise(PROBABILITY_EDGES):
        band = Q(probability__gte=low / 100) & (Q(probability__lt=high / 100) if high < 100 else Q())
        counts[f"all{low}"] = Count("pk", filter=band)
        counts[f"accepted{low}"] = Count("pk", filter=band & Q(verdict=Verdict.ACCEPTED))
    totals = decisions.aggregate(**counts)
    return {
        f"{low}–{high}%": Share(totals[f"accepted{low}"], totals[f"all{low}"])
        for low, high in pairwise(PROBABILITY_EDGES)
    }
