"""Fragments for the workbench's dialogs: code search, the tree, and similar charts."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET, require_POST

from coding_app.charts.models import Chart
from coding_app.charts.topics import similar_charts
from coding_app.review.tabular import note_blocks
from coding_app.review.topic_view import Tree
from coding_app.review.views.workbench import load_chart, log_view
from coding_app.terminology.book import search_codes

LONGEST_QUERY = 200


@require_POST  # The words may have been selected in the note, so they stay out of the URL.
def search(request: HttpRequest, pk: int) -> HttpResponse:
    chart = get_object_or_404(Chart, pk=pk)
    hits = search_codes(chart.system, request.POST.get("query", "")[:LONGEST_QUERY])
    rows = [(hit, not chart.system.is_billable(hit.code), note_blocks(chart.system, hit.code)) for hit in hits]
    return render(request, "review/bench/search.html", {"chart": chart, "rows": rows})


@require_POST  # Which codes a user looks at on a chart says something about its patient.
def tree(request: HttpRequest, pk: int) -> HttpResponse:
    """The level beneath a node, or the level that holds it if it is a leaf."""
    chart = load_chart(pk)
    nodes = Tree(chart)
    path = [node for node in nodes.path(request.POST.get("code", "")) if node.has_children]
    level = nodes.children(path[-1].code if path else None)
    children = [(node, note_blocks(chart.system, node.code)) for node in level]
    context = {"chart": chart, "path": path, "children": children}
    return render(request, "review/bench/tree.html", context)


@require_GET
def similar(request: HttpRequest, pk: int) -> HttpResponse:
    chart = get_object_or_404(Chart, pk=pk)
    neighbours = []
    for other, closeness in similar_charts(chart):
        log_view(request, other, f"codes, as similar to {chart.log_target}")
        neighbours.append((other, closeness, [(code, other.system.title(code)) for code in other.codes]))
    return render(request, "review/bench/similar.html", {"chart": chart, "neighbours": neighbours})
