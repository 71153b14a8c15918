from coding_app.charts.models import Chart, Purpose
from coding_app.charts.services import create_charts
from coding_app.engine.settings import TrainingSettings
from coding_app.jobs.services import cancel
from coding_app.training.services import start_retraining
from tests.support.jobs import run_jobs

QUICK = TrainingSettings(method="hslda", topics=12, sweeps=40)


def add_charts(cases, purpose=Purpose.HISTORY, **options):
    list(create_charts(actor=None, charts=cases, purpose=purpose, **options))
    return Chart.objects.filter(external_id__in=[case.id for case in cases])


def retrain(actor=None, training_settings=QUICK, *, report=True):
    """The version that a whole retraining makes. Its report, which takes longer, is left queued or is dropped."""
    retraining = start_retraining(actor=actor, training_settings=training_settings)
    while not retraining.ended_at:
        assert run_jobs("training", limit=1)
        retraining.refresh_from_db()
    if not report:
        cancel(job=retraining.version.reports.first().job)
    return retraining.version
