"""The queue, and what is done from it."""

from dataclasses import replace

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import current_user, role_required
from coding_app.charts.models import Chart, ChartPriority
from coding_app.common.errors import InputError
from coding_app.review import claims, workflow
from coding_app.review.filters import ORDERS, STATE_LABELS, QueueFilter, QueueFilterForm

PAGE_SIZE = 25  # About a day's work.
SEARCH_KEY = "queue_search"  # The search may quote a note, so it lives in the session and not in the URL.
ORDER_KEY = "queue_order"
SEARCH_FIELDS = ("search", "in_notes")


def _queue_url(query: QueryDict) -> str:
    names = QueueFilterForm.base_fields.keys() - SEARCH_FIELDS
    return reverse("review:queue", query={name: value for name, value in query.dict().items() if name in names})


@require_http_methods(["GET", "POST"])
def queue(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    if request.method == "POST":
        search = request.POST.get("search", "").strip()
        request.session[SEARCH_KEY] = {"search": search, "in_notes": bool(search and request.POST.get("in_notes"))}
        return redirect(_queue_url(request.POST))

    if not request.GET:  # The plain queue is never narrowed by a search made long ago.
        request.session.pop(SEARCH_KEY, None)
    defaults = {"state": "todo", "order": request.session.get(ORDER_KEY, "priority")}
    searching = {"search": "", "in_notes": False} | request.session.get(SEARCH_KEY, {})
    form = QueueFilterForm(defaults | request.GET.dict() | searching)
    try:
        wanted = form.to_filter()
    except InputError as error:
        messages.error(request, str(error))
        return redirect("review:queue")
    if wanted.order and wanted.order != defaults["order"]:
        request.session[ORDER_KEY] = wanted.order

    counts = wanted.counts(user)
    # Paging over ids alone lets the database skip rows in an index.
    paginator = Paginator(wanted.charts(user).values_list("pk", flat=True), PAGE_SIZE)
    paginator.count = counts[wanted.state]
    page = paginator.get_page(request.GET.get("page"))
    ids = list(page)
    found = Chart.objects.select_related("holder", "assignee").in_bulk(ids)
    listed = [chart.subject for chart in found.values()]
    record_access(
        user=user, action=Action.SEARCH, target="queue", detail="in notes" if wanted.in_notes else "", about=listed
    )
    tabs = [(state, label, counts[state]) for state, label in (STATE_LABELS | {"": "All"}).items()]
    context = {
        "form": form,
        "wanted": wanted,
        "filtered": replace(wanted, state="", order="") != QueueFilter(order=""),
        "page": page,
        "charts": [found[pk] for pk in ids if pk in found],
        "tabs": [tab for tab in tabs if tab[2] or tab[0] in (wanted.state, "todo", "held", "finished", "")],
        "total": counts[""],
        "held": claims.in_hand(user).first(),
        "bulk_form": BulkForm() if user.can_audit else None,
    }
    return render(request, "review/queue.html", context)


def next_chart_url(request: HttpRequest) -> str:
    """Claim the user's next chart, in the order in which they last saw the queue."""
    order = request.session.get(ORDER_KEY)
    chart = claims.claim_next(actor=current_user(request), order=order if order in ORDERS else "priority")
    if chart is None:
        messages.info(request, "No chart is free for you just now.")
    return chart.get_absolute_url() if chart else reverse("review:queue")


@require_POST
def next_chart(request: HttpRequest) -> HttpResponse:
    return redirect(next_chart_url(request))


class BulkForm(forms.Form):
    charts = forms.ModelMultipleChoiceField(Chart.objects.only("pk"))
    assignee = forms.ModelChoiceField(User.objects.filter(is_active=True), empty_label="Nobody", required=False)
    priority = forms.TypedChoiceField(
        choices=ChartPriority.choices, coerce=int, initial=ChartPriority.HIGH, required=False
    )

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id="bulk_%s")


@require_POST
@role_required(Role.AUDITOR)
def bulk(request: HttpRequest) -> HttpResponse:
    user, form = current_user(request), BulkForm(request.POST)
    if form.is_valid():
        values = form.cleaned_data
        ids = [chart.pk for chart in values["charts"]]
        if request.POST.get("change") == "priority" and values["priority"] != "":
            priority = ChartPriority(values["priority"])
            count = workflow.set_priority(actor=user, chart_ids=ids, priority=priority)
            outcome = f"set to {priority.label.lower()} priority"
        else:
            count = workflow.assign(actor=user, chart_ids=ids, assignee=values["assignee"])
            outcome = f"assigned to {values['assignee'] or 'nobody'}"
        left = f" {len(ids) - count} already coded, and left alone." if count < len(ids) else ""
        messages.success(request, f"{count} chart{pluralize(count)} {outcome}.{left}")
    else:
        messages.error(request, "Tick the charts first, and choose from the lists.")
    return redirect(_queue_url(request.GET))
