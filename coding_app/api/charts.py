"""Sending charts in, and reading them with their suggestions. An id may hold slashes, so it always ends the path."""

from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import HttpRequest
from ninja import File, Form, Query, Router, Status, UploadedFile
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.api.chart_shapes import ChartDetail, ChartSummary, Suggestions, chart_detail, chart_summary
from coding_app.api.common import Page, Paging, Selection, Text, find_chart, replies
from coding_app.charts import services
from coding_app.charts.validation import date_remarks
from coding_app.common.errors import InputError
from coding_app.encounter import OLDEST_AGE, Case, Stay
from coding_app.formats import limits, read_upload
from coding_app.formats.values import read_age, read_sex
from coding_app.terminology import load_code_system
from coding_app.terminology.parsing import ParsedCodes, parse_code_list

router = Router(tags=["Charts"])
Purpose = Literal["code", "check", "history"]
Codes = Annotated[list[Annotated[Text, Field(max_length=500)]], Field(max_length=limits.CODES_PER_CHART)]


class NewChart(BaseModel):
    model_config = ConfigDict(
        extra="allow",
        json_schema_extra={"examples": [{"id": "A1", "text": "Admitted with CHF exacerbation.", "codes": ["401.9"]}]},
    )

    id: Text | StrictInt
    text: Text
    codes: Codes | None = Field(None, description="Dotted or dotless, as strings, the principal diagnosis first.")
    purpose: Purpose | None = Field(None, description='By default "check" if there are codes, and else "code".')
    patient_id: Text | StrictInt | None = None
    age: int | None = Field(None, ge=0, le=999)
    sex: Text | None = Field(None, description="F or M")
    discharge_date: date | None = None


class AboutFile(BaseModel):
    id: Text = ""
    codes: Text = Field("", max_length=20_000, description="Codes to add to the file's own, such as 428.0; 401.9.")
    purpose: Purpose | None = None


class Addendum(BaseModel):
    text: Text


class Listing(Selection, Paging):
    pass


class Search(Listing):
    search: Text = Field(max_length=200, description="Part of a chart's or patient's id, or the start of a code.")
    in_notes: bool = Field(False, description="Also look for the words in the notes.")


def _parsed(codes: list[str]) -> ParsedCodes:
    parsed = parse_code_list(codes, load_code_system(settings.CODE_SYSTEM))
    if parsed.left_out:
        raise InputError(f"{parsed.left_out[0]} The chart is not stored without it.")
    return parsed


def _store(request: HttpRequest, chart: Case, purpose: str | None, warnings: list[str]) -> Status[Any]:
    user = current_user(request)
    stored, created = services.create_chart(actor=user, chart=chart, purpose=purpose, source="api")
    if not created:
        stored.log_access(user, Action.VIEW, "API")
    warnings += date_remarks(chart.stay.discharge_date)
    return Status(201 if created else 200, chart_detail(find_chart(stored.external_id), warnings))


@router.post("/charts", response=replies({201: ChartDetail, 200: ChartDetail}))
def create_chart(request: HttpRequest, body: NewChart) -> Status[Any]:
    """Store a chart and have it scored. The same chart again gives 200; the same id with other content gives 409."""
    parsed = _parsed(body.codes or [])
    try:
        age, sex = read_age("" if body.age is None else str(body.age)), read_sex(body.sex or "")
    except ValueError:
        raise InputError(f'The age must be from 0 to {OLDEST_AGE}, and the sex "F" or "M".') from None
    patient_id = "" if body.patient_id is None else str(body.patient_id)
    stay = Stay(patient_id, age, sex, body.discharge_date)
    case = Case.of(str(body.id), body.text, parsed.codes, **stay.known())
    unread = [f"The field {name[:40]!a} is not read." for name in list(body.model_extra or {})[:20]]
    return _store(request, case, body.purpose, parsed.problems + unread)


@router.post("/files", response=replies({201: ChartDetail, 200: ChartDetail}))
def upload_file(request: HttpRequest, file: File[UploadedFile], about: Form[AboutFile]) -> Status[Any]:
    """Store the one chart in a file of any supported format. Its id is the file's stem unless one is given."""
    name, data = file.name or "upload", file.read(limits.DOCUMENT_BYTES + 1)
    records, warnings = read_upload(name, data, load_code_system(settings.CODE_SYSTEM))
    if len(records) > 1:
        raise InputError(f"The file holds {len(records):,} charts. Send it to /api/v1/imports.")
    if records[0].doubt:
        raise InputError(f"{records[0].doubt} The chart is not stored without it.")
    parsed = _parsed([about.codes])
    record = replace(records[0], id=about.id or records[0].id).with_codes([*records[0].codes, *parsed.codes])
    original, is_kept = default_storage.save("originals/upload", ContentFile(data)), False
    try:
        reply = _store(request, record.with_original(original, name), about.purpose, warnings + parsed.problems)
        is_kept = reply.status_code == 201
    finally:
        if not is_kept:
            default_storage.delete(original)
    return reply


def _listed(request: HttpRequest, listing: Listing, **search: Any) -> dict[str, object]:
    user = current_user(request)
    charts = listing.to_filter(**search).charts(user).select_related("holder", "assignee")
    page = listing.page(charts, chart_summary)
    listed = [(item["id"], item["patient_id"]) for item in page["items"]]
    record_access(user=user, action=Action.SEARCH, target="charts", detail="API", about=listed)
    return page


@router.get("/charts", response=replies(Page[ChartSummary]))
def list_charts(request: HttpRequest, listing: Query[Listing]) -> dict[str, object]:
    """Charts without their notes, filtered as in the queue."""
    return _listed(request, listing)


@router.post("/search", response=replies(Page[ChartSummary]))
def search_charts(request: HttpRequest, body: Search) -> dict[str, object]:
    """A search may quote a note, so it is posted and never put in a URL."""
    return _listed(request, body, search=body.search, in_notes=body.in_notes)


@router.get("/charts/{anything:id}", response=replies(ChartDetail))
def get_chart(request: HttpRequest, id: str) -> dict[str, Any]:
    """The chart as `suggest --format jsonl` prints it, and more. Until `scored` is true it has no suggestions."""
    chart = find_chart(id)
    chart.log_access(current_user(request), Action.VIEW, "API")
    return chart_detail(chart)


@router.get("/suggestions/{anything:id}", response=replies(Suggestions))
def get_suggestions(request: HttpRequest, id: str) -> dict[str, Any]:
    """The chart's suggestions and flags, without its note."""
    return get_chart(request, id)


@router.post("/addenda/{anything:id}", response=replies(ChartSummary))
def add_addendum(request: HttpRequest, id: str, body: Addendum) -> dict[str, Any]:
    """Add to the end of the note. The chart is scored again and goes back to the queue, with its decisions."""
    user = current_user(request)
    chart = services.add_addendum(actor=user, chart=find_chart(id), text=body.text)
    chart.log_access(user, Action.VIEW, "API")
    return chart_summary(chart)
