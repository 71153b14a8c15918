"""Taking charts from the queue, and handing them back."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel

from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.api.chart_shapes import ChartSummary, chart_summary
from coding_app.api.common import Text, find_chart, replies
from coding_app.api.decisions import Change
from coding_app.review import claims, workflow
from coding_app.review.filters import QueueFilter

router = Router(tags=["Queue"])


class Claim(BaseModel):
    id: str


class Counts(BaseModel):
    todo: int
    ready: int
    in_progress: int
    held: int
    scoring: int
    set_aside: int
    finished: int
    history: int


class ChartId(BaseModel):
    id: Text


class Step(ChartId, Change):
    pass


class StepWithReason(Step):
    reason: Text


def _take(request: HttpRequest, step: Any, body: ChartId) -> dict[str, Any]:
    user = current_user(request)
    chart = step(actor=user, chart=find_chart(body.id), **body.model_dump(exclude={"id"}))
    chart.log_access(user, Action.VIEW, "API")  # The reply shows the chart even if the step changed nothing.
    return chart_summary(chart)


@router.get("/queue", response=replies(Counts))
def count_queue(request: HttpRequest) -> dict[str, int]:
    """How many charts are in each state. `GET /charts?state=…` lists them."""
    return QueueFilter().counts()


@router.post("/queue/claim", response=replies({200: Claim, 204: None}))
def claim_next(request: HttpRequest, order: Query[Literal["priority", "age", "risk"]] = "priority") -> Status[Any]:
    """Claim the next scored chart. A caller who holds one gets the same one; 204 means that none is free."""
    chart = claims.claim_next(actor=current_user(request), order=order)
    return Status(200, {"id": chart.external_id}) if chart else Status(204, None)


@router.post("/queue/release", response=replies(ChartSummary))
def release(request: HttpRequest, body: ChartId) -> dict[str, Any]:
    """Give up a claim. An admin can release anyone's."""
    return _take(request, claims.release, body)


@router.post("/queue/finish", response=replies(ChartSummary))
def finish(request: HttpRequest, body: Step) -> dict[str, Any]:
    """Make the chart's codes final. It is refused while an edit is neither mended nor overridden."""
    return _take(request, workflow.finish, body)


@router.post("/queue/hold", response=replies(ChartSummary))
def hold(request: HttpRequest, body: StepWithReason) -> dict[str, Any]:
    """Take the chart out of the queue until it is resumed or gets an addendum."""
    return _take(request, workflow.hold, body)


@router.post("/queue/resume", response=replies(ChartSummary))
def resume(request: HttpRequest, body: Step) -> dict[str, Any]:
    """End a hold."""
    return _take(request, workflow.resume, body)


@router.post("/queue/reopen", response=replies(ChartSummary))
def reopen(request: HttpRequest, body: StepWithReason) -> dict[str, Any]:
    """Send a finished chart back to the queue."""
    return _take(request, workflow.reopen, body)
