"""Retraining by itself after so many newly finished charts. It makes a candidate and never activates it."""

from django.conf import settings

from coding_app.common.errors import InputError
from coding_app.engine.settings import TrainingSettings
from coding_app.training.corpus import coded_charts, only_demo_is_coded
from coding_app.training.models import Retraining, Schedule
from coding_app.training.services import start_retraining


def current_schedule() -> Schedule | None:
    return Schedule.objects.filter(code_system=settings.CODE_SYSTEM).first()


def newly_finished(schedule: Schedule) -> int:
    """Counted from the last retraining, even a failed one, so that a failure is not repeated every minute."""
    last = Retraining.objects.filter(code_system=schedule.code_system).first()
    since = max(schedule.since, last.created_at) if last else schedule.since
    return coded_charts(is_demo=only_demo_is_coded()).filter(finished_at__gt=since).count()


def retrain_if_due() -> None:
    schedule = current_schedule()
    if schedule is None or newly_finished(schedule) < schedule.after_charts:
        return
    done = Retraining.objects.filter(state=Retraining.State.DONE, code_system=schedule.code_system)
    last = done.filter(is_demo=only_demo_is_coded()).first()
    try:
        start_retraining(actor=None, training_settings=TrainingSettings(**last.training_settings) if last else None)
    except InputError:
        return  # One is running, or there are too few charts yet. The Models page says which.
