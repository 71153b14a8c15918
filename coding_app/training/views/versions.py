"""One version: its report, thresholds, activation and file."""

from django.contrib import messages
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh

from coding_app.accounts.models import Role
from coding_app.accounts.roles import current_user, role_required
from coding_app.common.errors import InputError
from coding_app.jobs.models import Queue
from coding_app.jobs.services import worker_is_alive
from coding_app.registry import services as registry
from coding_app.registry.loading import model_for
from coding_app.registry.models import ModelVersion
from coding_app.templatetags.plots import Series, line_plot
from coding_app.training import services
from coding_app.training.forms import METHOD_LABELS, ThresholdsForm
from coding_app.training.report_display import report_context, threshold_rows
from coding_app.training.reports import activation_warning
from coding_app.training.views import refusal_as_message

_TRACE_POINTS = 300


def _convergence(version: ModelVersion) -> str:
    try:
        points = list(enumerate(map(float, model_for(version).trace), 1))
    except (InputError, OSError):  # The rest of the page, and going back to another version, must still work.
        return "This version's file cannot be read."
    series = Series("Log-likelihood", points[:: len(points) // _TRACE_POINTS + 1])
    return line_plot([series], title="Convergence", x_label="Sweep", y_label="Log-likelihood")


@require_GET
@role_required(Role.ADMIN)
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    if version.removed_at:
        messages.info(request, f"{version} was removed on {timezone.localdate(version.removed_at)}.")
        return HttpResponseClientRefresh() if "HX-Request" in request.headers else redirect("training:overview")
    latest = version.reports.select_related("job").defer("figures").first()
    job = latest.job if latest and not latest.verdict else None
    context: dict[str, object] = {"version": version, "job": job, "worker_is_alive": worker_is_alive(Queue.TRAINING)}
    if "HX-Request" in request.headers:
        is_running = job and not job.is_finished
        return render(request, "training/report_progress.html", context) if is_running else HttpResponseClientRefresh()
    report = version.reports.exclude(verdict="").select_related("against").first()
    figures = report.figures if report else None
    context |= {
        "active": registry.active_version(),
        "method": METHOD_LABELS.get(version.method, version.method).removesuffix(" (recommended)"),
        "report": report,
        "convergence": _convergence(version),
        "flags": threshold_rows(version.thresholds, figures),
        **(report_context(report, figures) if report and figures else {}),
    }
    return render(request, "training/version.html", context)


@require_POST
@role_required(Role.ADMIN)
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    with refusal_as_message(request):
        services.request_report(actor=current_user(request), version=get_object_or_404(ModelVersion, pk=pk))
    return redirect("training:version", pk)


@require_POST
@role_required(Role.ADMIN)
def activate(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    with refusal_as_message(request):
        try:
            services.activate_version(
                actor=current_user(request), version=version, confirmed="confirmed" in request.POST
            )
        except services.NeedsConfirmation as warning:
            return render(request, "training/confirm_activation.html", {"version": version, "warning": str(warning)})
        messages.success(request, f"{version} is active. Open charts are being rescored; no decision changes.")
    return redirect("training:overview")


@require_POST
@role_required(Role.ADMIN)
def roll_back(request: HttpRequest) -> HttpResponse:
    previous = registry.previous_version()
    if previous and previous.holds_erased_data and "confirmed" not in request.POST:
        context = {"version": previous, "warning": activation_warning(previous), "is_rollback": True}
        return render(request, "training/confirm_activation.html", context)
    with refusal_as_message(request), transaction.atomic():
        version = registry.roll_back(actor=current_user(request))
        if request.POST.get("to") != str(version.pk):  # A page from before another rollback would go further back.
            raise InputError("The active model has changed since that page was shown, so nothing more was done.")
        messages.success(request, f"{version} is active again.")
    return redirect("training:overview")


@require_http_methods(["GET", "POST"])
@role_required(Role.ADMIN)
def thresholds(request: HttpRequest, pk: int) -> HttpResponse:
    """GET says what to expect of some thresholds, and POST saves them."""
    version = get_object_or_404(ModelVersion, pk=pk)
    form = ThresholdsForm(request.POST or request.GET)
    if request.method == "GET":
        figures = version.reports.exclude(verdict="").values_list("figures", flat=True).first()
        flags = threshold_rows(form.thresholds() if form.is_valid() else version.thresholds, figures)
        return render(request, "training/expected_flags.html", {"flags": flags})
    if form.is_valid():
        registry.set_thresholds(actor=current_user(request), version=version, thresholds=form.thresholds())
        messages.success(request, f"The thresholds of {version} are saved.")
    else:
        messages.error(request, "Each threshold is a percentage from 0.5 to 99.5.")
    return redirect("training:version", pk)


@require_GET
@role_required(Role.ADMIN)
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    version = get_object_or_404(ModelVersion, pk=pk)
    with refusal_as_message(request):
        learned_from = services.learned_from(version)
        stream = registry.open_for_download(actor=current_user(request), version=version, learned_from=learned_from)
        return FileResponse(
            stream, as_attachment=True, filename=f"model-{pk}{'-demo' if version.is_demo else ''}.hslda"
        )
    return redirect("training:version", pk)


@require_POST
@role_required(Role.ADMIN)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    with refusal_as_message(request):
        services.remove_model(actor=current_user(request), version=version)
        messages.success(request, f"{version} is removed.")
    return redirect("training:overview")


@require_POST
@role_required(Role.ADMIN)
def upload(request: HttpRequest) -> HttpResponse:
    with refusal_as_message(request):
        file = request.FILES.get("file")
        if file is None:
            raise InputError("Choose a model file to upload.")
        version = services.upload_model(actor=current_user(request), file=file)
        messages.success(request, f"{file.name} is {version}. Uploading does not activate it.")
        return redirect("training:version", version.pk)
    return redirect("training:overview")
