"""The topic explorer. Topics are numbered from 0 in addresses and from 1 on pages."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action
from coding_app.accounts.roles import current_user
from coding_app.registry.loading import model_for
from coding_app.registry.services import active_version
from coding_app.terminology import load_code_system
from coding_app.terminology.search import search_codes
from coding_app.training import topics


@require_GET
def index(request: HttpRequest) -> HttpResponse:
    version = active_version()
    if version is None:
        return render(request, "training/topics.html")
    coherence, is_measuring = topics.current_coherence(version)
    if "HX-Request" in request.headers and is_measuring:
        return HttpResponse(status=204)
    model = model_for(version)
    rows = [
        {
            "topic": topic,
            "share": float(share),
            "words": [word for word, _ in topics.top_words(model, topic, 10)],
            "coherence": coherence.values[topic] if coherence else None,
        }
        for topic, share in enumerate(model.posterior.topic_shares)
    ]
    context = {"version": version, "coherence": coherence, "is_measuring": is_measuring}
    if query := request.GET.get("code", "").strip():
        hits = search_codes(load_code_system(version.code_system), query, limit=6)
        hits = [hit for hit in hits if hit.code in model.system]
        effects = topics.topics_of_code(model, hits[0].code, 8) if hits else []
        context |= {"query": query, "hits": hits, "effects": [(each, rows[each.topic]["words"]) for each in effects]}
    for row in rows:
        row["codes"] = topics.codes_of_topic(model, row["topic"], 3)
    # A model's vocabulary comes from notes.
    record_access(user=current_user(request), action=Action.VIEW, target=f"topics of model {version.pk}")
    return render(request, "training/topics.html", context | {"rows": sorted(rows, key=lambda row: -row["share"])})


@require_GET
def detail(request: HttpRequest, topic: int) -> HttpResponse:
    version = active_version()
    model = model_for(version) if version else None
    if version is None or model is None or topic >= len(model.posterior.topic_shares):
        raise Http404
    coherence, _ = topics.current_coherence(version)
    words = topics.top_words(model, topic, 20)
    context = {
        "version": version,
        "topic": topic,
        "share": float(model.posterior.topic_shares[topic]),
        "coherence": coherence.values[topic] if coherence else None,
        "words": words,
        "heaviest": words[0][1],
        "effects": topics.codes_of_topic(model, topic, 12),
        "examples": topics.example_charts(version, topic)[:8],
    }
    record_access(user=current_user(request), action=Action.VIEW, target=f"topic {topic + 1} of model {version.pk}")
    return render(request, "training/topic.html", context)
