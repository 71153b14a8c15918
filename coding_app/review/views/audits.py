"""Drawing, judging and answering audits."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import current_user, role_required
from coding_app.charts.models import Chart, State
from coding_app.common.errors import InputError
from coding_app.review import audits, workflow
from coding_app.review.highlights import render_note
from coding_app.review.models import Audit, AuditState, Sampling
from coding_app.review.views.workbench import flags_left, load_chart, log_view
from coding_app.review.worksheet import Worksheet

PAGE_SIZE = 50
REASON_PREFIX = "reason:"


class DrawForm(forms.Form):
    size = forms.IntegerField(label="Charts", min_value=1, max_value=audits.LARGEST_SAMPLE, initial=10)
    sampling = forms.ChoiceField(label="Drawn", choices=Sampling.choices)
    coder = forms.ModelChoiceField(User.objects.all(), label="Coded by", empty_label="Anyone else", required=False)
    is_demo = forms.BooleanField(label="Synthetic charts", required=False)


@require_GET
def audit_list(request: HttpRequest) -> HttpResponse:
    user, closed = current_user(request), request.GET.get("show") == "closed"
    rows = audits.visible_to(user).filter(closed_at__isnull=not closed).select_related("chart", "auditor", "coder")
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    record_access(user=user, action=Action.SEARCH, target="audits", about=[audit.chart.subject for audit in page])
    only_demo = not Chart.objects.filter(state=State.FINISHED, is_demo=False).exists()
    context = {
        "page": page,
        "closed": closed,
        "form": DrawForm(initial={"is_demo": only_demo and Chart.objects.filter(is_demo=True).exists()}),
    }
    return render(request, "review/audits.html", context)


@require_POST
@role_required(Role.AUDITOR)
def draw(request: HttpRequest) -> HttpResponse:
    form = DrawForm(request.POST)
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        messages.error(request, f"{form[name].label}: {errors[0]}")
    elif count := len(audits.draw_sample(actor=current_user(request), **form.cleaned_data)):
        messages.success(request, f"Drew {count} chart{pluralize(count)}.")
    else:
        messages.info(request, "No chart can be drawn. It must be finished, not yet audited, and not your own work.")
    return redirect("review:audits")


@transaction.atomic
def _respond(request: HttpRequest, shown: Audit) -> str:
    user, step, text = current_user(request), request.POST.get("step"), request.POST.get("text", "")
    try:
        revision = int(request.POST.get("revision", ""))
    except ValueError:
        raise InputError("The request lacks its revision.") from None
    reasons = {
        name.removeprefix(REASON_PREFIX): request.POST.get(name, "")
        for name in request.POST
        if name.startswith(REASON_PREFIX)
    }
    if step == "approve":
        if any(reason.strip() for reason in reasons.values()):
            raise InputError("You have marked a code as wrong. Return the chart, or clear that reason.")
        state = audits.approve(actor=user, audit=shown, comment=text, revision=revision).get_state_display()
        return f"The audit of {shown.chart} is {state.lower()}."
    if step == "return":
        audits.return_to_coder(actor=user, audit=shown, reasons=reasons | {"": text}, revision=revision)
        return f"Chart {shown.chart} was returned to its coder."
    audits.answer(actor=user, audit=shown, text=text)
    if step == "answer_and_finish":
        chart = workflow.finish(actor=user, chart=shown.chart, revision=revision)
        return f"Chart {chart} is back with the auditor, with your answer.{flags_left(chart)}"
    return "Your answer was added."


@require_http_methods(["GET", "POST"])
def audit(request: HttpRequest, pk: int) -> HttpResponse:
    user, error = current_user(request), ""
    shown = get_object_or_404(audits.visible_to(user).select_related("chart", "auditor", "coder"), pk=pk)
    if request.method == "POST":
        try:
            messages.success(request, _respond(request, shown))
        except InputError as refusal:
            error = str(refusal)
        else:
            return redirect(shown if request.POST.get("step") == "answer" else "review:audits")
    chart = load_chart(shown.chart_id)
    log_view(request, chart, "audit")
    sheet = Worksheet(chart)
    coded = {row.code: row for row in sheet.coded}
    lists = (chart.submitted_codes, shown.audited_codes, chart.codes)
    why_not = audits.why_not_judging(user, shown, chart)
    compared = dict.fromkeys(code for codes in reversed(lists) for code in codes)
    context = {
        "audit": shown,
        "chart": chart,
        "sheet": sheet,
        "note_html": render_note(chart.note, sheet.highlights()),
        "comparison": [
            (
                coded.get(code) or sheet.row(code),
                [codes.index(code) + 1 if code in codes else None for codes in lists],
                request.POST.get(REASON_PREFIX + code, ""),
            )
            for code in compared
        ],
        "passed_over": [*sheet.missing, *(row for row in sheet.rejected if row.code not in compared)],
        "thread": shown.messages.select_related("author"),
        "judging": not why_not,
        "why_not": why_not if user.can_audit and not shown.closed_at else "",
        "is_corrected": audits.is_corrected(shown),
        "answering": shown.state in (AuditState.RETURNED, AuditState.ANSWERED) and audits.may_answer(user, shown),
        "text": request.POST.get("text", ""),
        "error": error,
    }
    return render(request, "review/audit.html", context)
