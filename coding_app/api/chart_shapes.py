"""How the API shows a chart. These shapes are public: fields may be added, but never changed or removed."""

from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, Field

from coding_app.charts.models import Chart
from coding_app.engine.results import CodeScore, Scores


class Span(BaseModel):
    start: int = Field(description="In code points of the chart's text.")
    end: int = Field(description="Exclusive.")


class Evidence(Span):
    status: str
    section: str


class Citation(BaseModel):
    rule: str
    source: str = Field(description="Where the guidelines or the code book state it.")
    says: str = Field(description="What it did to this code.")


class ScoredCode(BaseModel):
    code: str
    probability: float | None = Field(description="Null outside the code set, and until the chart is scored.")
    hslda_probability: float | None
    evidence: list[Evidence]
    flags: list[str] = Field(description="missing, unsupported, specificity, cannot_assess or edit")
    reason: str
    swap_to: str | None
    topic_words: list[str]
    poa: str | None = Field(description="Present on admission as proposed: Y or N. Null if exempt or not proposed.")
    poa_reason: str
    rules: list[Citation]
    index_path: str = Field(description="The entry of the Alphabetic Index that leads to the code, if any.")
    condition: str = Field(description="Codes that together report one condition share this: the first of them.")


class ChartSummary(BaseModel):
    id: str
    scored: bool
    state: str = Field(description="waiting, set_aside, open, held, finished or history")
    purpose: str
    code_system: str
    codes: list[str] = Field(description="With every decision applied, the principal diagnosis first.")
    revision: int = Field(description="Counts people's changes.")
    risk: float = Field(description="The expected number of missing and wrong codes.")
    holder: str | None
    assignee: str | None
    synthetic: bool
    patient_id: str
    age: int | None
    sex: str | None
    discharge_date: date | None
    created_at: datetime
    finished_at: datetime | None


class Suggestions(BaseModel):
    id: str
    scored: bool
    model: int | None = Field(description="The version that scored the chart.")
    suggestions: list[ScoredCode] = Field(description="Codes that did not come with the chart, best first.")
    assigned: list[ScoredCode] = Field(description="The codes that came with the chart, in their order.")
    principal: str | None = Field(description="The proposed principal diagnosis. The decided one is first in `codes`.")
    principal_reason: str
    warnings: list[str]


class ChartDetail(Suggestions, ChartSummary):
    text: str


def chart_summary(chart: Chart) -> dict[str, Any]:
    same_name = ("scored", "state", "purpose", "code_system", "codes", "revision", "risk", "patient_id", "age")
    return {name: getattr(chart, name) for name in (*same_name, "discharge_date", "created_at", "finished_at")} | {
        "id": chart.external_id,
        "holder": chart.holder.username if chart.holder and chart.is_claimed else None,
        "assignee": chart.assignee.username if chart.assignee else None,
        "synthetic": chart.is_demo,
        "sex": chart.sex or None,
    }


def chart_detail(chart: Chart, warnings: list[str] | None = None) -> dict[str, Any]:
    scores = chart.get_scores() or Scores([], [CodeScore(code, None, None) for code in chart.submitted_codes])
    return (
        chart_summary(chart)
        | scores.to_line(chart.external_id, chart.text)
        | {"model": chart.scoring.version_id if chart.scored else None, "warnings": (warnings or []) + scores.warnings}
    )
