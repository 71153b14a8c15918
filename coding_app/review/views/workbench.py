"""One chart's pages."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_http_methods

from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.charts import lifecycle
from coding_app.charts.models import CODED, Chart, State
from coding_app.charts.services import add_addendum
from coding_app.common.errors import InputError
from coding_app.engine.results import CodeScore
from coding_app.jobs.services import worker_is_alive
from coding_app.registry.services import active_version
from coding_app.review import audits, claims
from coding_app.review.conditions import group_offers
from coding_app.review.highlights import render_note
from coding_app.review.models import PresentOnAdmission
from coding_app.review.proposals import proposed_principal
from coding_app.review.topic_view import colour_by_topic
from coding_app.review.worksheet import Row, Worksheet

PARTS = ("head", "notices", "note", "codes", "offers")
NEW_ROW = Row("CODE", "Title", CodeScore("CODE", None, None), [], None)  # For a code that is not yet saved.
REJECT_REASONS = (
    "Not documented",
    "Ruled out",
    "Past or family history only",
    "A symptom of a coded condition",
    "Another code is better",
    "Did not affect this stay",
)


def load_chart(pk: int) -> Chart:
    charts = Chart.objects.select_related("note", "scoring__version", "holder", "assignee", "finished_by")
    return get_object_or_404(charts.defer("scoring__token_topics"), pk=pk)


def log_view(request: HttpRequest, chart: Chart, detail: str = "") -> None:
    chart.log_access(current_user(request), Action.VIEW, detail)


def flags_left(chart: Chart) -> str:
    """For the message that says that a chart is finished."""
    count = chart.missing_count + chart.doubtful_count
    return f" {count} flag{pluralize(count, ' was,s were')} left open." if count else ""


def _wait(chart: Chart) -> str:
    """What an unscored chart is waiting for."""
    if chart.state != State.WAITING:
        return ""
    return "worker" if not worker_is_alive() else "model" if active_version() is None else "turn"


def _stamp(chart: Chart, wait: str) -> str:
    """Changes whenever the page would, other than by someone's decision."""
    return f"{chart.state} {chart.scored_at} {chart.is_claimed and chart.holder_id} {chart.assignee_id} {wait}"


def _context(request: HttpRequest, chart: Chart) -> dict[str, Any]:
    user, worksheet, wait = current_user(request), Worksheet(chart), _wait(chart)
    by_topic = request.GET.get("view") == "topics"
    topics, highlights = colour_by_topic(chart) if by_topic else ([], list(worksheet.highlights()))
    obstacle = lifecycle.obstacle(chart, lifecycle.DECIDE, user)
    return {
        "chart": chart,
        "sheet": worksheet,
        "offers": group_offers(worksheet),
        "principal": proposed_principal(worksheet),
        "note_html": render_note(chart.note, highlights),
        "by_topic": by_topic,
        "topics": topics,
        "topics_are_current": by_topic and chart.scored and chart.scoring.version == active_version(),
        "wait": wait,
        "stamp": _stamp(chart, wait),
        "obstacle": obstacle,
        "editable": not obstacle,
        "may_reopen": not lifecycle.obstacle(chart, lifecycle.REOPEN, user),
        "can_undo": not obstacle and chart.undo_steps.order_by("id").values_list("event__user").last() == (user.pk,),
        "audit": audits.visible_to(user).filter(chart=chart, closed_at=None).first(),
        "poa_choices": PresentOnAdmission.choices,
    }


def page_state(request: HttpRequest, pk: int) -> dict[str, Any]:
    """All that the page's script needs to show the chart as it is now."""
    context = _context(request, load_chart(pk))
    return {
        "revision": context["chart"].revision,
        "stamp": context["stamp"],
        "parts": {name: render_to_string(f"review/bench/{name}.html", context, request) for name in PARTS},
    }


@require_GET
def chart(request: HttpRequest, pk: int) -> HttpResponse:
    shown = load_chart(pk)
    log_view(request, shown)
    return render(
        request,
        "review/workbench.html",
        _context(request, shown) | {"reject_reasons": REJECT_REASONS, "new_row": NEW_ROW},
    )


@require_GET
def parts(request: HttpRequest, pk: int) -> JsonResponse:
    log_view(request, get_object_or_404(Chart, pk=pk), "refreshed")
    return JsonResponse(page_state(request, pk))


@require_http_methods(["GET", "POST"])
def pulse(request: HttpRequest, pk: int) -> JsonResponse:
    """The page asks whether the chart has changed. It POSTs while its user is active, which keeps their claim."""
    shown = get_object_or_404(Chart, pk=pk)
    if request.method == "POST":
        claims.keep_alive(actor=current_user(request), chart=shown)
    return JsonResponse({"revision": shown.revision, "stamp": _stamp(shown, _wait(shown))})


@require_http_methods(["GET", "POST"])
def addendum(request: HttpRequest, pk: int) -> HttpResponse:
    shown, text, error = get_object_or_404(Chart, pk=pk), request.POST.get("text", ""), ""
    if request.method == "GET":
        log_view(request, shown, "addendum form")
    else:
        try:
            add_addendum(actor=current_user(request), chart=shown, text=text)
        except InputError as refusal:
            error = str(refusal)
        else:
            messages.success(request, "The addendum was added.")
            return redirect(shown)
    return render(request, "review/addendum.html", {"chart": shown, "text": text, "error": error})


@require_GET
def history(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Chart.objects.select_related("created_by"), pk=pk)
    log_view(request, shown, "history")
    events = shown.events.select_related("user", "version")
    return render(request, "review/history.html", {"chart": shown, "events": events})


@require_GET
def sheet(request: HttpRequest, pk: int) -> HttpResponse:
    shown = load_chart(pk)
    log_view(request, shown, "coding sheet")
    context = {"chart": shown, "sheet": Worksheet(shown), "final": shown.state in CODED}
    return render(request, "review/sheet.html", context)
