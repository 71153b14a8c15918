"""An import's stored files as downloads, each written to the access log."""

from django.http import FileResponse, Http404

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, User
from coding_app.exchange.mentions import subjects_of
from coding_app.exchange.models import Import, Original
from coding_app.exchange.report import charts_in


def report_download(user: User, batch: Import) -> FileResponse:
    if not batch.report:
        raise Http404("This import has no report.")
    reported = [(chart_id, "") for chart_id in charts_in(batch.report)]
    record_access(user=user, action=Action.EXPORT, target=str(batch), detail="report", about=reported)
    return FileResponse(batch.report.open(), as_attachment=True, filename=f"import-{batch.pk}-report.csv")


def original_download(user: User, original: Original) -> FileResponse:
    record_access(
        user=user, action=Action.EXPORT, target=str(original.batch), detail=str(original), about=subjects_of(original)
    )
    name = original.name.replace("\\", "/").rpartition("/")[2] or "original"
    return FileResponse(
        original.file.open(), as_attachment=True, filename=name, content_type="application/octet-stream"
    )
