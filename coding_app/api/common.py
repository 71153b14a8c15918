"""What the routes share: the caller, safe text, paging, and finding a chart by its id."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import Http404
from pydantic import AfterValidator, BaseModel, Field

from coding_app.api.errors import ERRORS, Error
from coding_app.charts.models import Chart
from coding_app.common.decoding import UNSTORABLE
from coding_app.review.filters import QueueFilter

Item = TypeVar("Item")


def _storable(text: str) -> str:
    if found := UNSTORABLE.search(text):
        raise ValueError(f"U+{ord(found[0]):04X} at position {found.start()} is not text")
    return text


Text = Annotated[str, AfterValidator(_storable)]


def replies(ok: Any) -> dict[Any, Any]:
    """A route's responses: `ok` with 200 unless it is a dictionary by status, and the errors."""
    return {**(ok if isinstance(ok, dict) else {200: ok}), ERRORS: Error}


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=500)
    offset: int = Field(0, ge=0, le=10**9)

    def page(self, rows: QuerySet[Any] | list[Any], describe: Callable[[Any], object]) -> dict[str, Any]:
        count, end = len(rows) if isinstance(rows, list) else rows.count(), self.offset + self.limit
        items = [describe(row) for row in rows[self.offset : end]]
        return {"items": items, "count": count, "next_offset": end if end < count else None}


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    count: int
    next_offset: int | None = Field(description="The offset of the next page, or null on the last.")


class Selection(BaseModel):
    """The queue's filters. An empty one filters nothing."""

    state: Text = Field("", description="todo, ready, in_progress, held, scoring, set_aside, finished or history")
    purpose: Text = Field("", description="code, check or history")
    assignee: Text = Field("", description='A username, "me" or "nobody".')
    flag: Text = Field("", description="missing or doubtful")
    demo: Text = Field("", description="real or demo")
    finished_from: date | None = None
    finished_to: date | None = None
    order: Text = Field("age", description="age, newest, priority or risk")

    def to_filter(self, **changes: Any) -> QueueFilter:
        return QueueFilter(**{name: getattr(self, name) for name in Selection.model_fields} | changes)


def find_chart(chart_id: str) -> Chart:
    charts = Chart.objects.select_related("note", "scoring", "holder", "assignee").defer("scoring__token_topics")
    if UNSTORABLE.search(chart_id) or (chart := charts.filter(external_id=chart_id.strip()).first()) is None:
        raise Http404("There is no chart with this id.")
    return chart
