"""Where the workbench's script sends each action."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from coding_app.accounts.models import User
from coding_app.accounts.roles import current_user
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart, State
from coding_app.charts.scoring import retry_chart
from coding_app.charts.services import lock
from coding_app.common.errors import InputError
from coding_app.review import claims, decisions, workflow
from coding_app.review.changes import STALE, begin
from coding_app.review.views.queue import next_chart_url
from coding_app.review.views.workbench import flags_left, log_view, page_state

# Each action's service, and the fields that it takes.
ACTIONS: dict[str, tuple[Callable[..., object], tuple[str, ...]]] = {
    "accept": (decisions.accept, ("revision", "code")),
    "accept_sure": (decisions.accept_sure, ("revision", "codes")),
    "confirm": (decisions.confirm, ("revision", "principal", "indicators")),
    "reject": (decisions.reject, ("revision", "code", "reason")),
    "swap": (decisions.swap, ("revision", "code", "to")),
    "move": (decisions.move, ("revision", "code", "position")),
    "poa": (decisions.set_poa, ("revision", "code", "poa")),
    "evidence": (decisions.attach_evidence, ("revision", "code", "start", "end")),
    "override": (decisions.override, ("revision", "code", "rule", "reason")),
    "undo": (decisions.undo, ("revision",)),
    "finish": (workflow.finish, ("revision",)),
    "hold": (workflow.hold, ("revision", "reason")),
    "resume": (workflow.resume, ("revision",)),
    "reopen": (workflow.reopen, ("revision", "reason")),
    "claim": (claims.claim, ()),
    "release": (claims.release, ()),
    "retry": (retry_chart, ()),
}
LEAVING = {"finish": "is finished", "hold": "is on hold"}


class ActionForm(forms.Form):
    """Only the types are checked here. The services judge the values."""

    action = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])
    token = forms.SlugField(max_length=64)
    revision = forms.IntegerField()  # That of the chart as the coder saw it,
    seen = forms.CharField(required=False)  # with the actions of these tokens laid over it.
    elsewhere = forms.BooleanField(required=False)  # The sending page does not show this chart.
    stay = forms.BooleanField(required=False)  # More actions wait, so the page will not go on to the next chart.
    code = forms.CharField(required=False)
    to = forms.CharField(required=False)
    reason = forms.CharField(required=False)
    rule = forms.CharField(required=False)
    poa = forms.CharField(required=False)
    position = forms.IntegerField(required=False)
    start = forms.IntegerField(required=False)
    end = forms.IntegerField(required=False)
    codes = forms.CharField(required=False)  # Such as "428.23 401.9".
    principal = forms.CharField(required=False)
    indicators = forms.RegexField(r"^[^\s:]+:\w( [^\s:]+:\w)*$", required=False)  # Such as "428.23:Y 584.9:N".

    def clean_codes(self) -> list[str]:
        return str(self.cleaned_data["codes"]).split()

    def clean_indicators(self) -> dict[str, str]:
        return dict(pair.split(":") for pair in self.cleaned_data["indicators"].split())


def _has_seen_all(chart: Chart, revision: int, seen: list[str]) -> bool:
    """Whether every change since that revision is one of the coder's own, which was on their screen."""
    own = chart.receipts.filter(token__in=seen, revision__gt=revision).count() if chart.revision > revision else 0
    return revision + own == chart.revision


@transaction.atomic
def _carry_out(actor: User, chart: Chart, values: dict[str, Any]) -> tuple[Chart, bool]:
    """Returns the chart, and whether the action is new. One that comes again is not carried out again."""
    service, names = ACTIONS[values["action"]]
    if absent := [name for name in names if values[name] is None]:
        raise InputError(f"The request lacks its {absent[0]}.")
    begin(actor)
    before = lock(chart)
    if before.receipts.filter(token=values["token"]).exists():
        return before, False
    if "revision" in names and not _has_seen_all(before, values["revision"], values["seen"].split()):
        raise Conflict(STALE)
    arguments = {name: before.revision if name == "revision" else values[name] for name in names}
    service(actor=actor, chart=before, **arguments)
    after = lock(chart)
    after.receipts.create(token=values["token"], revision=after.revision if after.revision > before.revision else 0)
    return after, True


def _refusal(request: HttpRequest, chart: Chart, error: Exception) -> JsonResponse:
    chart = get_object_or_404(Chart, pk=chart.pk)
    reply: dict[str, Any] = {"error": str(error)}
    reply["try_later"] = chart.state == State.WAITING and isinstance(error, Conflict) and str(error) != STALE
    if not request.POST.get("elsewhere"):
        log_view(request, chart, "refreshed")
        reply |= page_state(request, chart.pk)
    return JsonResponse(reply, status=409 if isinstance(error, Conflict) else 400)


@require_POST
def act(request: HttpRequest, pk: int) -> JsonResponse:
    user, chart, form = current_user(request), get_object_or_404(Chart, pk=pk), ActionForm(request.POST)
    # An action may have waited through another person's sign-in, or a restore that gave this number to another chart.
    if request.POST.get("user", str(user.pk)) != str(user.pk):
        return JsonResponse({}, status=401)
    if request.POST.get("identity", chart.identity) != chart.identity:
        raise Http404
    try:
        if not form.is_valid():
            raise InputError(f"The request's {next(iter(form.errors))} is not valid.")
        values = form.cleaned_data
        chart, is_new = _carry_out(user, chart, values)
    except InputError as error:
        return _refusal(request, chart, error)
    reply = {"produced": chart.revision}
    if values["action"] in LEAVING and not values["stay"]:
        if is_new:
            left = flags_left(chart) if values["action"] == "finish" else ""
            messages.success(request, f"Chart {chart} {LEAVING[values['action']]}.{left}")
        if not values["elsewhere"]:
            return JsonResponse(reply | {"redirect": next_chart_url(request)})
    return JsonResponse(reply if values["elsewhere"] else reply | page_state(request, pk))
