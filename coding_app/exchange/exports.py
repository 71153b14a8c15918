"""Charts with their final codes, decisions and flags, on their way out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.db.models import Prefetch
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.models import Chart, ChartQuerySet
from coding_app.common.errors import InputError
from coding_app.engine.results import CodeScore
from coding_app.formats.exporting import EXPORT_FORMATS, ExportedChart, ExportedCode
from coding_app.review.filters import QueueFilter
from coding_app.review.models import Decision, Origin

_CHARTS_PER_QUERY = 200


@dataclass(frozen=True)
class Export:
    count: int
    file_name: str
    media_type: str
    content: Iterator[bytes]

    def as_download(self) -> StreamingHttpResponse:
        disposition = content_disposition_header(as_attachment=True, filename=self.file_name)
        return StreamingHttpResponse(
            self.content, content_type=self.media_type, headers={"Content-Disposition": disposition}
        )


def selected_charts(user: User | None, selection: QueueFilter) -> ChartQuerySet:
    """Synthetic charts never mix with real ones: they come if asked for, or if there are no others."""
    if not selection.demo and Chart.objects.filter(is_demo=False).exists():
        selection = replace(selection, demo="real")
    return selection.charts(user)


def export_charts(*, actor: User | None, selection: QueueFilter, format_name: str, with_text: bool) -> Export:
    require_role(actor, Role.AUDITOR)
    if format_name not in EXPORT_FORMATS:
        raise InputError(f"The format must be one of {', '.join(EXPORT_FORMATS)}.")
    export_format = EXPORT_FORMATS[format_name]
    selected = list(selected_charts(actor, selection).values_list("pk", "external_id", "patient_id"))
    ids = [pk for pk, _, _ in selected]
    subjects = [(chart_id, patient_id) for _, chart_id, patient_id in selected]
    notes = "with" if with_text else "without"
    record_access(
        user=actor,
        action=Action.EXPORT,
        target=f"{len(ids)} charts",
        detail=f"{format_name}, {notes} notes",
        about=subjects,
    )
    content = export_format.write(_exported_charts(ids, with_text), with_text)
    return Export(len(ids), f"charts-{timezone.localdate()}{export_format.suffix}", export_format.media_type, content)


def _exported_charts(ids: list[int], with_text: bool) -> Iterator[ExportedChart]:
    related = ["scoring", "note"] if with_text else ["scoring"]
    charts = (
        Chart.objects.select_related(*related)
        .defer("scoring__token_topics")
        .prefetch_related(Prefetch("decisions", Decision.objects.select_related("user")))
    )
    for start in range(0, len(ids), _CHARTS_PER_QUERY):
        chunk = ids[start : start + _CHARTS_PER_QUERY]
        found = charts.in_bulk(chunk)
        yield from (exported_chart(found[pk], with_text) for pk in chunk if pk in found)


def exported_chart(chart: Chart, with_text: bool) -> ExportedChart:
    """The chart's codes in order, then those that were rejected, then those flagged and not yet decided."""
    scores = chart.get_scores()
    scored = {score.code: score for score in [*scores.suggestions, *scores.assigned]} if scores else {}
    decisions = {decision.code: decision for decision in chart.decisions.all()}
    flagged = [code for code, score in scored.items() if score.flags]
    codes = dict.fromkeys([*chart.codes, *decisions, *flagged])
    added = {score.code: score for score in chart.get_added_scores() if score.code in chart.codes}
    return ExportedChart(
        id=chart.external_id,
        code_system=chart.code_system,
        state=chart.state,
        codes=tuple(
            _exported_code(chart, code, added.get(code) or scored.get(code), decisions.get(code), code in added)
            for code in codes
        ),
        text=chart.text if with_text else None,
        stay=chart.stay,
        finished_at=chart.finished_at,
        is_synthetic=chart.is_demo,
    )


def _exported_code(
    chart: Chart, code: str, score: CodeScore | None, decision: Decision | None, is_added: bool
) -> ExportedCode:
    """A code that `is_added` by hand was scored only afterwards."""
    spans = {(span.start, span.end) for span in score.evidence} if score else set()
    exported = ExportedCode(
        code=code,
        title=chart.system.title(code) if code in chart.system else "",
        position=chart.codes.index(code) + 1 if code in chart.codes else None,
        origin=(Origin.SUBMITTED if code in chart.submitted_codes else Origin.SUGGESTED).value,
        probability=score.probability if score else None,
        flags=tuple(score.flags) if score else (),
        evidence=tuple(sorted(spans.union(map(tuple, decision.evidence if decision else [])))),
    )
    if decision is None:
        return exported
    # What the model said when the person decided, which rescoring may since have changed.
    if decision.verdict and not is_added:
        exported = replace(exported, probability=decision.probability, flags=tuple(decision.flags))
    return replace(
        exported,
        present_on_admission=decision.poa,
        origin=decision.origin,
        decision=decision.verdict,
        reason=decision.reason,
        decided_by=decision.user.username,
    )
