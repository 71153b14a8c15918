"""Reading and making decisions about a chart's codes."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field, RootModel

from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.api.chart_shapes import ChartSummary, Span, chart_summary
from coding_app.api.common import Text, find_chart, replies
from coding_app.charts.models import Chart
from coding_app.common.errors import InputError
from coding_app.exchange.exports import exported_chart
from coding_app.formats.exporting import chart_json
from coding_app.formats.limits import CODES_PER_CHART
from coding_app.review import decisions
from coding_app.review.edits import check_chart

router = Router(tags=["Decisions"])


class Change(BaseModel):
    revision: int | None = Field(None, description="The chart's revision as last seen. A stale one gives 409.")


class Undo(Change):
    action: Literal["undo"]


class Accept(Change):
    action: Literal["accept"]
    code: Text


class AcceptSure(Change):
    action: Literal["accept_sure"]
    codes: list[Text] | None = Field(
        None, max_length=CODES_PER_CHART, description="Those that the user saw. By default, all that are sure now."
    )


class ConfirmProposals(Change):
    action: Literal["confirm_proposals"]
    principal: bool = Field(True, description="Put the proposed principal diagnosis first, adding it if need be.")
    poa: bool = Field(True, description="Set the proposed indicator of each code on the chart that has none.")


class Reject(Change):
    action: Literal["reject"]
    code: Text
    reason: Text


class Swap(Change):
    action: Literal["swap"]
    code: Text
    to: Text


class Move(Change):
    action: Literal["move"]
    code: Text
    position: int = Field(ge=1, description="1 is the principal diagnosis.")


class SetPresentOnAdmission(Change):
    action: Literal["set_poa"]
    code: Text
    poa: Literal["Y", "N", "U", "W", ""]


class AttachEvidence(Change, Span):
    action: Literal["attach_evidence"]
    code: Text


class Override(Change):
    action: Literal["override"]
    code: Text
    rule: Text
    reason: Text


class NewDecision(RootModel[Any]):
    root: Annotated[
        Accept
        | AcceptSure
        | ConfirmProposals
        | Reject
        | Swap
        | Move
        | SetPresentOnAdmission
        | AttachEvidence
        | Override
        | Undo,
        Field(discriminator="action"),
    ]


class ReviewedCode(BaseModel):
    code: str
    title: str
    position: int | None = Field(description="From 1, the principal diagnosis. Null if it is not on the chart.")
    present_on_admission: str
    origin: str = Field(description="submitted, suggested or manual")
    decision: str = Field(description="accepted, rejected, or empty if nobody has decided")
    reason: str
    decided_by: str
    probability: float | None
    flags: list[str]
    evidence: list[Span]


class BrokenEdit(BaseModel):
    rule: str
    code: str
    message: str
    blocking: bool = Field(description="A blocking edit cannot be overridden.")
    overridden: bool


class Review(ChartSummary):
    decisions: list[ReviewedCode]
    edits: list[BrokenEdit]


def _move(*, chart: Chart, position: int, **others: Any) -> Chart:
    if position > len(chart.codes):
        raise InputError(f"The position must be from 1 to {len(chart.codes)}.")
    return decisions.move(chart=chart, position=position - 1, **others)


_ACTIONS: dict[str, Callable[..., Chart]] = {
    "accept": decisions.accept,
    "accept_sure": decisions.accept_sure,
    "confirm_proposals": decisions.confirm_proposals,
    "reject": decisions.reject,
    "swap": decisions.swap,
    "move": _move,
    "set_poa": decisions.set_poa,
    "attach_evidence": decisions.attach_evidence,
    "override": decisions.override,
    "undo": decisions.undo,
}


def _review(chart: Chart) -> dict[str, Any]:
    edits = [asdict(edit.violation) | {"overridden": edit.override is not None} for edit in check_chart(chart).edits]
    reviewed = chart_json(exported_chart(chart, with_text=False))["decisions"]
    return chart_summary(chart) | {"decisions": reviewed, "edits": edits}


@router.get("/decisions/{anything:id}", response=replies(Review))
def get_decisions(request: HttpRequest, id: str) -> dict[str, Any]:
    """The chart's codes in order, those rejected or flagged, and the edits that they break."""
    chart = find_chart(id)
    chart.log_access(current_user(request), Action.VIEW, "API, decisions")
    return _review(chart)


@router.post("/decisions/{anything:id}", response=replies(Review))
def decide(request: HttpRequest, id: str, body: NewDecision) -> dict[str, Any]:
    """Make one decision. It claims the chart if that is free, and gives 409 if someone else holds it."""
    arguments = body.root.model_dump()
    return _review(_ACTIONS[arguments.pop("action")](actor=current_user(request), chart=find_chart(id), **arguments))
