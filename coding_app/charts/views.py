from django.contrib import messages
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.charts.forms import NewChartForm
from coding_app.charts.intake import receive
from coding_app.charts.models import Chart
from coding_app.charts.templatetags import service_status
from coding_app.common.errors import InputError


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = NewChartForm(request.POST, request.FILES) if request.method == "POST" else NewChartForm()
    if form.is_valid():
        try:
            received = receive(actor=current_user(request), values=form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            for remark in received.remarks:
                messages.warning(request, remark)
            return redirect(received.chart)
    return render(request, "charts/new.html", {"form": form})


@require_GET
def original(request: HttpRequest, pk: int) -> FileResponse:
    chart = get_object_or_404(Chart, pk=pk)
    if not chart.original or not default_storage.exists(chart.original):
        raise Http404
    chart.log_access(current_user(request), Action.EXPORT, "original file")
    return FileResponse(
        default_storage.open(chart.original),
        as_attachment=True,
        filename=chart.original_name or "original",
        content_type="application/octet-stream",
    )


@require_GET
def banners(request: HttpRequest) -> HttpResponse:
    return render(request, "charts/banners.html", service_status.banners())
