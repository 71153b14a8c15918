from django.dispatch import receiver

from coding_app.charts import scoring, topics
from coding_app.jobs.kinds import Priority, Queue, job_kind, periodic
from coding_app.jobs.running import RunningJob
from coding_app.jobs.services import enqueue
from coding_app.registry.signals import active_model_changed


@job_kind(scoring.SCORE_JOB, queue=Queue.SCORING, on_failure=scoring.give_up)
def score(job: RunningJob, *, chart_ids: list[int]) -> None:
    scoring.score_charts(chart_ids)


@job_kind(scoring.RESCORE_JOB, queue=Queue.SCORING, max_attempts=10)
def rescore(job: RunningJob) -> None:
    scoring.rescore_unfinished()
    topics.request_placing()


@job_kind(topics.PLACE_JOB, queue=Queue.SCORING, on_failure=topics.give_up)
def place(job: RunningJob, *, chart_ids: list[int]) -> None:
    topics.place_charts(chart_ids)


periodic("charts.request_placing", seconds=15)(topics.request_placing)


@receiver(active_model_changed)
def rescore_on_change(**_: object) -> None:
    enqueue(scoring.RESCORE_JOB, priority=Priority.INTERACTIVE, key="all")
