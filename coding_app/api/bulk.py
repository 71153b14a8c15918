"""Bulk imports and exports."""

from typing import Any, Literal

from django.http import FileResponse, Http404, HttpRequest, StreamingHttpResponse
from ninja import File, Form, Query, Router, Status, UploadedFile
from pydantic import BaseModel, Field

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.api.charts import Purpose
from coding_app.api.common import Selection, Text, replies
from coding_app.exchange import exports, services
from coding_app.exchange.downloads import report_download
from coding_app.exchange.models import Import

router = Router(tags=["Imports and exports"])


class Notice(BaseModel):
    place: str
    level: str
    message: str


class ImportStatus(BaseModel):
    id: int
    state: str = Field(description="importing, then done, or stopped with an error; later undoing and undone")
    purpose: str
    progress: float
    error: str
    counts: dict[str, int] = Field(description="new, existing, amended, skipped, refused_files and warnings")
    notices: list[Notice] = Field(description="The first of each level. The report has them all.")


class ExportRequest(Selection):
    state: Text = Field("finished", description="As for GET /charts. Empty for every state.")
    format: Literal["jsonl", "csv", "decisions-csv", "xlsx", "fhir"] = "jsonl"
    with_text: bool = False


def _status(batch: Import) -> dict[str, Any]:
    return {name: getattr(batch, name) for name in ("id", "state", "purpose", "error", "counts")} | {
        "progress": (batch.job.progress if batch.job else 0) if batch.is_working else 1,
        "notices": batch.findings.get("notices", []),
    }


def _find(request: HttpRequest, number: int) -> Import:
    if (batch := services.visible_imports(current_user(request)).filter(pk=number).first()) is None:
        raise Http404("You have no import with this id.")
    return batch


@router.post("/imports", response=replies({202: ImportStatus}))
def start_import(
    request: HttpRequest,
    files: File[list[UploadedFile]],
    purpose: Form[Purpose],
    date_order: Form[Literal["", "day-first", "month-first"]] = "",
    skip_unreadable: Form[bool] = False,
) -> Status[Any]:
    """Import any number of files in the background, with no preview."""
    batch = services.create_import(
        actor=current_user(request),
        files=[(upload.name or "", upload) for upload in files],
        purpose=purpose,
        date_order=date_order,
        skip_unreadable=skip_unreadable,
        with_preview=False,
    )
    return Status(202, _status(batch))


@router.get("/imports/{int:id}", response=replies(ImportStatus))
def get_import(request: HttpRequest, id: int) -> dict[str, Any]:
    batch = _find(request, id)
    if batch.findings:
        record_access(
            user=current_user(request), action=Action.VIEW, target=str(batch), detail="API", about=batch.shown
        )
    return _status(batch)


@router.delete("/imports/{int:id}", response=replies({202: ImportStatus}))
def undo_import(request: HttpRequest, id: int) -> Status[Any]:
    """Remove the import's charts and files. It gives 409 once anyone has worked on one of them."""
    return Status(202, _status(services.undo(actor=current_user(request), batch=_find(request, id))))


@router.get("/imports/{int:id}/report", response=replies(None))
def get_import_report(request: HttpRequest, id: int) -> FileResponse:
    """Every skipped row and warning, as CSV."""
    return report_download(current_user(request), _find(request, id))


@router.get("/export", response=replies(None))
def export_charts(request: HttpRequest, wanted: Query[ExportRequest]) -> StreamingHttpResponse:
    """Final codes, decisions and flags, as a file. For auditors and admins."""
    return exports.export_charts(
        actor=current_user(request), selection=wanted.to_filter(), format_name=wanted.format, with_text=wanted.with_text
    ).as_download()
