"""The topic explorer. Topics are numbered from 0 in addresses and from 1 on pages."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.registry.services import active_version
from coding_app.terminology import load_code_system
from coding_app.terminology.book import search_codes
from coding_app.training import topics


@require_GET
def index(request: HttpRequest) -> HttpResponse:
    version = active_version()
    if version is None:
        return render(request, "training/topics.html")
    coherence, is_measuring = topics.current_coherence(version)
    if "HX-Request" in request.headers and is_measuring:
        return HttpResponse(status=204)
    model = topics.topics_of(version)
    rows: list[dict[str, Any]] = [
        {
            "topic": topic,
            "share": float(share),
            "words": [word for word, _ in model.top_words(topic, 10)],
            "codes": model.codes_of_topic(topic, 3),
            "coherence": coherence.values[topic] if coherence else None,
        }
        for topic, share in enumerate(model.shares)
    ]
    context: dict[str, Any] = {"version": version, "coherence": coherence, "is_measuring": is_measuring}
    if query := request.GET.get("code", "").strip():
        hits = search_codes(load_code_system(version.code_system), query, limit=6)
        hits = [hit for hit in hits if hit.code in model.system]
        effects = model.topics_of_code(hits[0].code, 8) if hits else []
        context |= {
            "query": query,
            "system": model.system,
            "hits": hits,
            "effects": [(each, rows[each.topic]["words"]) for each in effects],
        }
    # A model's vocabulary comes from notes.
    record_access(user=current_user(request), action=Action.VIEW, target=f"topics of model {version.pk}")
    return render(request, "training/topics.html", context | {"rows": sorted(rows, key=lambda row: -row["share"])})


@require_GET
def detail(request: HttpRequest, topic: int) -> HttpResponse:
    version = active_version()
    model = topics.topics_of(version) if version else None
    if version is None or model is None or topic >= len(model.shares):
        raise Http404
    coherence, _ = topics.current_coherence(version)
    words = model.top_words(topic, 20)
    examples = topics.example_charts(version, topic, 8)
    context = {
        "version": version,
        "topic": topic,
        "share": float(model.shares[topic]),
        "coherence": coherence.values[topic] if coherence else None,
        "words": words,
        "heaviest": words[0][1],
        "effects": model.codes_of_topic(topic, 12),
        "examples": examples,
    }
    record_access(
        user=current_user(request),
        action=Action.VIEW,
        target=f"topic {topic + 1} of model {version.pk}",
        about=[chart.subject for chart, _ in examples],
    )
    return render(request, "training/topic.html", context)
