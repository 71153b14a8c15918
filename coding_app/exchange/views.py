from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Min
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import current_user, role_required
from coding_app.common.errors import InputError
from coding_app.exchange import downloads, exports, services
from coding_app.exchange.forms import FormatForm, PreviewForm, SelectionForm, UploadForm
from coding_app.exchange.models import Import
from coding_app.formats import limits
from coding_app.jobs.kinds import Queue
from coding_app.jobs.services import worker_is_alive

_IMPORTS_PER_PAGE = 20
_ORIGINALS_PER_PAGE = 20


def _visible(request: HttpRequest, pk: int) -> Import:
    return get_object_or_404(services.visible_imports(current_user(request)), pk=pk)


@require_http_methods(["GET", "POST"])
def imports(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form = UploadForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        files = [(upload.name or "", upload) for upload in request.FILES.getlist("files")]
        try:
            return redirect(services.create_import(actor=user, files=files, purpose=form.cleaned_data["purpose"]))
        except InputError as error:
            form.add_error(None, str(error))
    listed = services.visible_imports(user).select_related("created_by").defer("findings", "columns")
    listed = listed.annotate(files=Count("originals"), first_file=Min("originals__name")).order_by("-id")
    context = {
        "form": form,
        "page": Paginator(listed, _IMPORTS_PER_PAGE).get_page(request.GET.get("page")),
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "most_bytes": limits.IMPORT_BYTES,
    }
    return render(request, "exchange/imports.html", context, status=400 if form.errors else 200)


def _progress_context(batch: Import) -> dict[str, object]:
    return {"batch": batch, "worker_is_down": batch.job_id is not None and not worker_is_alive(Queue.IMPORTS)}


@require_GET
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user, batch = current_user(request), _visible(request, pk)
    record_access(user=user, action=Action.VIEW, target=str(batch), about=batch.shown)
    context = _progress_context(batch) | {
        "may_manage": services.may_manage(user, batch),
        "form": PreviewForm(batch),
        "page": Paginator(batch.originals.all(), _ORIGINALS_PER_PAGE).get_page(request.GET.get("page")),
        "stored": batch.charts.count(),
        "touched": services.touched_count(batch),
    }
    return render(request, "exchange/import.html", context)


@require_GET
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    batch = services.visible_imports(current_user(request)).filter(pk=pk).first()
    if batch is None or not batch.is_working:
        return HttpResponseClientRefresh()
    return render(request, "exchange/_progress.html", _progress_context(batch))


@require_POST
def act(request: HttpRequest, pk: int, action: Callable[..., object]) -> HttpResponse:
    batch = services.visible_imports(current_user(request)).filter(pk=pk).first()
    if batch is None:
        messages.error(request, "That import is not here. It may have been discarded meanwhile.")
        return redirect("exchange:imports")
    try:
        action(actor=current_user(request), batch=batch)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(batch if Import.objects.filter(pk=pk).exists() else "exchange:imports")


@require_POST
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    """Start the import. If a choice was changed, preview again instead: nobody imports what they have not seen."""

    def correct_or_start(*, actor: User, batch: Import) -> None:
        form = PreviewForm(batch, request.POST)
        if not form.is_valid():
            raise InputError("A choice is not one of those offered. Choose again.")
        purpose, date_order = form.cleaned_data["purpose"], form.cleaned_data["date_order"]
        columns = form.corrected_columns()
        if "check" in request.POST or columns or (purpose, date_order) != (batch.purpose, batch.date_order):
            services.correct(actor=actor, batch=batch, purpose=purpose, columns=columns, date_order=date_order)
            if "check" not in request.POST:
                messages.info(
                    request, "Your choices changed, so the files are previewed again. Nothing is imported yet."
                )
        else:
            services.start(actor=actor, batch=batch)

    return act(request, pk, correct_or_start)


@require_GET
def report(request: HttpRequest, pk: int) -> FileResponse:
    return downloads.report_download(current_user(request), _visible(request, pk))


@require_GET
def original(request: HttpRequest, pk: int, original_pk: int) -> FileResponse:
    kept = get_object_or_404(_visible(request, pk).originals, pk=original_pk)
    return downloads.original_download(current_user(request), kept)


@role_required(Role.AUDITOR)
@require_http_methods(["GET", "POST"])
def export(request: HttpRequest) -> HttpResponseBase:
    """The queue links here with its filters. Its search may quote a note, so that comes through the session."""
    user, posted = current_user(request), request.method == "POST"
    from_queue = request.GET.dict() | {"search": "", "in_notes": False} | request.session.get("queue_search", {})
    selection_form = SelectionForm(request.POST if posted else from_queue if request.GET else {"state": "finished"})
    format_form = FormatForm(request.POST if posted else None)
    context: dict[str, object] = {"selection_form": selection_form, "format_form": format_form}
    try:
        selection = selection_form.to_filter()
    except InputError as error:
        context["problem"] = str(error)
    else:
        if "download" in request.POST and format_form.is_valid():
            chosen = format_form.cleaned_data
            return exports.export_charts(
                actor=user, selection=selection, format_name=chosen["format"], with_text=chosen["with_text"]
            ).as_download()
        if selection.search:
            record_access(user=user, action=Action.SEARCH, target="export")
        context["count"] = exports.selected_charts(user, selection).count()
    return render(
        request, "exchange/_count.html" if "HX-Request" in request.headers else "exchange/export.html", context
    )
