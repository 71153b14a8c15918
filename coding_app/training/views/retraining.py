"""The Models page, and a retraining's progress."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from coding_app.accounts.models import Role
from coding_app.accounts.roles import current_user, role_required
from coding_app.jobs.models import Queue
from coding_app.jobs.services import worker_is_alive
from coding_app.registry.models import Activation, ModelVersion
from coding_app.registry.services import active_version, previous_version
from coding_app.templatetags.plots import Series, line_plot
from coding_app.training import services
from coding_app.training.corpus import load_corpus, only_demo_is_coded
from coding_app.training.forms import RetrainingForm, ScheduleForm
from coding_app.training.models import Report, Retraining
from coding_app.training.progress import progress_of
from coding_app.training.schedule import current_schedule, newly_finished
from coding_app.training.views import refusal_as_message

VERSIONS_A_PAGE = 20


def _overview(request: HttpRequest, form: RetrainingForm) -> HttpResponse:
    active, plan = active_version(), current_schedule()
    reports = Report.objects.filter(version=OuterRef("pk"), against__isnull=False).exclude(verdict="")
    versions = (
        ModelVersion.objects.kept()
        .filter(code_system=settings.CODE_SYSTEM)
        .select_related("author")
        .annotate(verdict=Subquery(reports.values("verdict")[:1]), against=Subquery(reports.values("against")[:1]))
    )
    activations = Activation.objects.filter(version__code_system=settings.CODE_SYSTEM)
    context = {
        "active": active,
        "previous": previous_version(),
        "corpus": load_corpus(is_demo=only_demo_is_coded()),
        "form": form,
        "latest": Retraining.objects.filter(code_system=settings.CODE_SYSTEM).first(),
        "page": Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page")),
        "activations": activations.select_related("version", "actor")[:5],
        "schedule": plan,
        "newly_finished": newly_finished(plan) if plan else 0,
        "schedule_form": ScheduleForm(initial={"after_charts": plan.after_charts if plan else None}),
    }
    return render(request, "training/overview.html", context)


@require_GET
@role_required(Role.ADMIN)
def overview(request: HttpRequest) -> HttpResponse:
    return _overview(request, RetrainingForm())


@require_POST
@role_required(Role.ADMIN)
def start(request: HttpRequest) -> HttpResponse:
    form = RetrainingForm(request.POST)
    if form.is_valid():
        with refusal_as_message(request):
            actor = current_user(request)
            return redirect(services.start_retraining(actor=actor, training_settings=form.training_settings))
    return _overview(request, form)


@require_POST
@role_required(Role.ADMIN)
def schedule(request: HttpRequest) -> HttpResponse:
    form = ScheduleForm(request.POST)
    if form.is_valid():
        after_charts = form.cleaned_data["after_charts"]
        services.set_schedule(actor=current_user(request), after_charts=after_charts)
        messages.success(request, "The schedule is saved." if after_charts else "Scheduled retraining is off.")
    else:
        messages.error(request, "Give a whole number of charts from 1 to 1,000,000, or nothing for no schedule.")
    return redirect("training:overview")


@require_GET
@role_required(Role.ADMIN)
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    retraining = get_object_or_404(Retraining, pk=pk)
    is_poll = "HX-Request" in request.headers
    if retraining.version_id:
        response = redirect("training:version", retraining.version_id)
        return HttpResponseClientRedirect(response.url) if is_poll else response
    if is_poll and retraining.ended_at:  # The whole page changes: there is nothing left to cancel.
        return HttpResponseClientRefresh()
    steps = list(retraining.steps.select_related("job"))
    traces = [Series(str(step), [(100 * done, fit) for done, fit in step.trace]) for step in steps if step.trace]
    context = {
        "retraining": retraining,
        "steps": steps,
        "progress": progress_of(steps),
        "worker_is_alive": worker_is_alive(Queue.TRAINING),
        "trace": line_plot(
            traces, title="Convergence", x_label="Percent of the step", y_label="Log-likelihood", x_range=(0, 100)
        ),
    }
    return render(request, f"training/{'retraining_progress' if is_poll else 'retraining'}.html", context)


@require_POST
@role_required(Role.ADMIN)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    retraining = get_object_or_404(Retraining, pk=pk)
    with refusal_as_message(request):
        services.cancel_retraining(actor=current_user(request), retraining=retraining)
    return redirect(retraining)
