import shutil

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST, require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role
from coding_app.accounts.roles import current_user, require_role, role_required
from coding_app.charts import scoring
from coding_app.charts.models import Chart, State
from coding_app.errors import InputError
from coding_app.jobs import services as jobs
from coding_app.jobs.models import Job
from coding_app.operations import erasure, health
from coding_app.operations.forms import ErasureForm
from coding_app.operations.metrics import exposition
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
    context = {
        "not_ready": health.not_ready(),
        "database": connection.display_name,
        "broker": settings.BROKER.label,
        "model": active_version(),
        "disk_free": free,
        "disk_is_low": free < LOW_DISK_BYTES,
        "queues": health.queue_states(),
        "workers": jobs.live_workers().order_by("queue", "name"),
        "set_aside": Chart.objects.filter(state=State.SET_ASIDE).order_by("-pk")[:FAILURES_SHOWN],
        "running": Job.objects.filter(state=Job.State.RUNNING).order_by("pk"),
        "failed": Job.objects.filter(state=Job.State.FAILED).order_by("-finished_at")[:FAILURES_SHOWN],
    }
    return render(request, "operations/status.html", context)


@role_required(Role.ADMIN)
@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    jobs.retry(job=job)
    record_access(user=current_user(request), action=Action.CHANGE, target=f"job {pk}", detail="retried")
    messages.success(request, f"Job {pk} will be tried again.")
    return redirect("operations:status")


@role_required(Role.ADMIN)
@require_POST
def dismiss_job(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.cancel(job=get_object_or_404(Job, pk=pk, state=Job.State.FAILED))
    record_access(user=current_user(request), action=Action.CHANGE, target=f"job {pk}", detail="dismissed")
    return redirect("operations:status")


@role_required(Role.ADMIN)
@require_POST
def retry_chart(request: HttpRequest, pk: int) -> HttpResponse:
    user, chart = current_user(request), get_object_or_404(Chart, pk=pk)
    scoring.retry_chart(actor=user, chart=chart)
    record_access(user=user, action=Action.CHANGE, target=chart.log_target, detail="scoring retried")
    messages.success(request, f"Chart {chart} will be scored again.")
    return redirect("operations:status")


@role_required(Role.ADMIN)
def erase(request: HttpRequest) -> HttpResponse:
    """First shows what would go, and then deletes it. Both steps are POSTed, which keeps the id out of URLs."""
    form, found, confirmed = ErasureForm(request.POST or None), None, "confirm" in request.POST
    if form.is_valid():
        step = erasure.erase if confirmed else erasure.preview
        try:
            found = step(actor=current_user(request), **form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "operations/erase.html", {"form": form, "found": found, "done": confirmed})
