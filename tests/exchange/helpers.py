import io

from coding_app.charts.models import Chart
from coding_app.charts.scoring import store_scores
from coding_app.engine.results import CodeScore, Scores, Span
from coding_app.exchange import services
from coding_app.jobs.kinds import Queue
from coding_app.registry.models import ModelVersion
from tests.support.jobs import run_jobs


def score(chart_id):
    """Made-up scores: 428.0 is missing, with the note's "CHF" as evidence, and the chart's own codes are doubtful."""
    version, _ = ModelVersion.objects.get_or_create(
        sha256="0", code_system="icd9cm", missing_threshold=0.6, unsupported_threshold=0.1
    )
    chart = Chart.objects.get(external_id=chart_id)
    start = chart.text.index("CHF")
    suggestions = [CodeScore("428.0", 0.9, 0.3, [Span(start, start + 3)], ["missing"]), CodeScore("274.9", 0.1, 0.1)]
    assigned = [CodeScore(code, 0.02, 0.05, flags=["unsupported"]) for code in chart.submitted_codes]
    store_scores(version, {chart: Scores(suggestions, assigned, topic_mix=[1.0])})
    return Chart.objects.get(pk=chart.pk)


def settle(batch):
    run_jobs(Queue.IMPORTS)
    batch.refresh_from_db()
    return batch


def previewed(user, files, purpose="code"):
    streams = [(name, io.BytesIO(data.encode() if isinstance(data, str) else data)) for name, data in files.items()]
    return settle(services.create_import(actor=user, files=streams, purpose=purpose))


def imported(user, files, purpose="code"):
    batch = previewed(user, files, purpose)
    services.start(actor=user, batch=batch)
    return settle(batch)
