from datetime import date

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from coding_app.charts.models import Chart
from coding_app.review.figures import gather
from coding_app.templatetags.plots import bar_plot

PERIODS = ("7", "30", "90")


def _daily(counts: dict[date, int]) -> list[tuple[str, float]]:
    return [(f"{day.day} {day:%b}", count) for day, count in counts.items()]


@require_GET
def dashboard(request: HttpRequest) -> HttpResponse:
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "30"
    has_real, has_demo = (Chart.objects.filter(is_demo=is_demo).exists() for is_demo in (False, True))
    is_demo = has_demo and (not has_real or request.GET.get("data") == "demo")
    figures = gather(days=int(days), is_demo=is_demo)
    acceptance = [
        (band, round(100 * s.part / s.whole)) for band, s in figures.acceptance_by_probability.items() if s.whole
    ]
    plots = [
        bar_plot(
            list(figures.backlog_by_age.items()), title="Backlog by age", x_label="Days waiting", y_label="Charts"
        ),
        bar_plot(_daily(figures.finished_by_day), title="Charts finished", y_label="Charts"),
        bar_plot(acceptance, title="Acceptance of suggestions", x_label="Suggested probability", y_label="Accepted, %"),
        bar_plot(_daily(figures.recovered_by_day), title="Codes recovered", y_label="Codes"),
        bar_plot(list(figures.audits_by_outcome.items()), title="Audit outcomes", y_label="Charts"),
    ]
    context = {
        "figures": figures,
        "plots": plots,
        "days": days,
        "periods": PERIODS,
        "is_demo": is_demo,
        "has_both": has_real and has_demo,
        "has_any": has_real or has_demo,
    }
    return render(request, "review/dashboard.html", context)
