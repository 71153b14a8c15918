import shutil

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST, require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role
from coding_app.accounts.roles import current_user, require_role, role_required
from coding_app.charts import scoring
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart, State
from coding_app.common.errors import InputError
from coding_app.jobs import services as jobs
from coding_app.jobs.models import Job, Worker
from coding_app.operations import erasure, health
from coding_app.operations.forms import ErasureForm
from coding_app.operations.metrics import exposition
from coding_app.operations.references import missing_references
from coding_app.registry.needs import unmet_need
from coding_app.registry.services import active_version

FAILURES_SHOWN = 100
LOW_DISK_BYTES = 2**30


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    parts = health.not_ready()
    return JsonResponse({"ready": not parts, "not_ready": parts}, status=503 if parts else 200)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """For admins, and for a scraper with its own token, which opens nothing else."""
    offered = request.headers.get("Authorization", "")
    if not (settings.METRICS_TOKEN and constant_time_compare(offered, f"Bearer {settings.METRICS_TOKEN}")):
        require_role(request.user, Role.ADMIN)
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_LATEST)


@role_required(Role.ADMIN)
def status(request: HttpRequest) -> HttpResponse:
    free = shutil.disk_usage(settings.DATA_DIR).free
    set_aside = list(Chart.objects.filter(state=State.SET_ASIDE).order_by("-pk")[:FAILURES_SHOWN])
    if set_aside and "HX-Request" not in request.headers:
        listed = [chart.subject for chart in set_aside]
        record_access(user=current_user(request), action=Action.SEARCH, target="charts set aside", about=listed)
    model = active_version()
    context = {
        "not_ready": health.not_ready(),
        "database": connection.display_name,
        "broker": settings.BROKER.label,
        "model": model,
        "unmet_need": unmet_need(model) if model else "",
        "missing_references": missing_references(),
        "disk_free": free,
        "disk_is_low": free < LOW_DISK_BYTES,
        "queues": health.queue_states(),
        "workers": Worker.objects.order_by("queue", "-seen_at"),
        "live_workers": jobs.live_workers(),
        "set_aside": set_aside,
        "running": Job.objects.filter(state=Job.State.RUNNING).order_by("pk"),
        "failed": Job.objects.filter(state=Job.State.FAILED).order_by("-finished_at")[:FAILURES_SHOWN],
    }
    return render(request, "operations/status.html", context)


@role_required(Role.ADMIN)
@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    if job := Job.objects.filter(pk=pk, state=Job.State.FAILED).first():
        jobs.retry(job=job)
        record_access(user=current_user(request), action=Action.CHANGE, target=f"job {pk}", detail="retried")
        messages.success(request, f"Job {pk} will be tried again.")
    else:
        messages.info(request, f"Job {pk} is no longer set aside.")
    return redirect("operations:status")


@role_required(Role.ADMIN)
@require_POST
def dismiss_job(request: HttpRequest, pk: int) -> HttpResponse:
    if job := Job.objects.filter(pk=pk, state=Job.State.FAILED).first():
        jobs.cancel(job=job)
        record_access(user=current_user(request), action=Action.CHANGE, target=f"job {pk}", detail="dismissed")
    else:
        messages.info(request, f"Job {pk} is no longer set aside.")
    return redirect("operations:status")


@role_required(Role.ADMIN)
@require_POST
def retry_chart(request: HttpRequest, pk: int) -> HttpResponse:
    user, chart = current_user(request), get_object_or_404(Chart, pk=pk)
    scoring.retry_chart(actor=user, chart=chart)
    chart.log_access(user, Action.CHANGE, "scoring retried")
    messages.success(request, f"Chart {chart} will be scored again.")
    return redirect("operations:status")


@role_required(Role.ADMIN)
def erase(request: HttpRequest) -> HttpResponse:
    """First shows what would go, and then deletes it. Both steps are POSTed, which keeps the id out of URLs."""
    user, form, plan = current_user(request), ErasureForm(request.POST or None), None
    if form.is_valid():
        try:
            if "confirm" in request.POST and _erase_as_previewed(request, form):
                return redirect("operations:erase")
            plan = erasure.preview(actor=user, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "operations/erase.html", {"form": form, "plan": plan})


def _erase_as_previewed(request: HttpRequest, form: ErasureForm) -> bool:
    try:
        plan = erasure.erase(actor=current_user(request), previewed=request.POST["confirm"], **form.cleaned_data)
    except Conflict as change:
        messages.error(request, str(change))
        return False
    charts, files = len(plan.charts), len(plan.files)
    messages.success(request, f"{charts} chart{pluralize(charts)} and {files} file{pluralize(files)} deleted.")
    if names := ", ".join(map(str, plan.trained_on_them)):
        messages.warning(request, f"Trained on this patient: {names}. Replace and remove them on the Models page.")
    if names := ", ".join(map(str, plan.trained_elsewhere)):
        messages.info(request, f"Trained elsewhere, on charts that this server cannot know: {names}.")
    return True
