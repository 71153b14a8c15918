from django.dispatch import receiver

from coding_app.accounts.models import User
from coding_app.accounts.signals import user_deactivated
from coding_app.charts.models import Chart
from coding_app.charts.signals import rescored
from coding_app.jobs.kinds import Queue, job_kind
from coding_app.jobs.running import RunningJob
from coding_app.review import flags, workflow


@job_kind(flags.ASSESS_JOB, queue=Queue.SCORING)
def assess_added(job: RunningJob, *, chart_id: int) -> None:
    flags.assess_added(chart_id)


@receiver(rescored)
def review_flags(charts: list[Chart], **_: object) -> None:
    if charts:
        flags.review_rescored([chart.pk for chart in charts])


@receiver(user_deactivated)
def hand_back_charts(user: User, actor: User | None, **_: object) -> None:
    workflow.hand_back_charts(actor=actor, user=user)
