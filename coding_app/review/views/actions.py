"""Where the workbench's script sends each action."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from coding_app.accounts.models import User
from coding_app.accounts.roles import current_user
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart
from coding_app.charts.scoring import retry_chart
from coding_app.charts.services import lock
from coding_app.errors import InputError
from coding_app.review import claims, decisions, workflow
from coding_app.review.changes import begin
from coding_app.review.views.queue import next_chart_url
from coding_app.review.views.workbench import log_view, page_state


def _nudge(*, actor: User, chart: Chart, code: str, step: int, revision: int) -> None:
    """Relative, so that two quick presses move a code two places."""
    here = chart.codes.index(code) if code in chart.codes else 0
    position = min(max(here + step, 0), len(chart.codes) - 1)
    decisions.move(actor=actor, chart=chart, code=code, position=position, revision=revision)


# Each action's service, and the fields that it takes.
ACTIONS: dict[str, tuple[Callable[..., object], tuple[str, ...]]] = {
    "accept": (decisions.accept, ("revision", "code")),
    "reject": (decisions.reject, ("revision", "code", "reason")),
    "swap": (decisions.swap, ("revision", "code", "to")),
    "move": (decisions.move, ("revision", "code", "position")),
    "nudge": (_nudge, ("revision", "code", "step")),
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
    revision = forms.IntegerField()
    code = forms.CharField(required=False)
    to = forms.CharField(required=False)
    reason = forms.CharField(required=False)
    rule = forms.CharField(required=False)
    poa = forms.CharField(required=False)
    position = forms.IntegerField(required=False)
    step = forms.IntegerField(required=False)
    start = forms.IntegerField(required=False)
    end = forms.IntegerField(required=False)


@transaction.atomic
def _carry_out(actor: User, chart: Chart, values: dict[str, Any]) -> int:
    """Returns the revision that the action produced, also when it had been carried out before."""
    service, names = ACTIONS[values["action"]]
    if absent := [name for name in names if values[name] is None]:
        raise InputError(f"The request lacks its {absent[0]}.")
    begin(actor)
    chart = lock(chart)
    receipt = chart.receipts.filter(token=values["token"]).first()
    if receipt is None:
        service(actor=actor, chart=chart, **{name: values[name] for name in names})
        receipt = chart.receipts.create(token=values["token"], revision=lock(chart).revision)
    return receipt.revision


@require_POST
def act(request: HttpRequest, pk: int) -> JsonResponse:
    chart, form = get_object_or_404(Chart, pk=pk), ActionForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(f"The request's {next(iter(form.errors))} is not valid.")
        produced = _carry_out(current_user(request), chart, form.cleaned_data)
    except InputError as error:
        log_view(request, chart, "refreshed")
        status = 409 if isinstance(error, Conflict) else 400
        return JsonResponse(page_state(request, pk) | {"error": str(error)}, status=status)
    if outcome := LEAVING.get(form.cleaned_data["action"]):
        messages.success(request, f"Chart {chart} {outcome}.")
        return JsonResponse({"produced": produced, "redirect": next_chart_url(request)})
    return JsonResponse(page_state(request, pk) | {"produced": produced})
