"""How far a retraining has come, and how long it still needs."""

from dataclasses import dataclass
from statistics import fmean

from django.utils import timezone

from coding_app.training.models import Retraining, Step

State = Retraining.State
# Roughly each stage's share of the time.
_SHARES = {State.PREPARING: 0.05, State.TRAINING: 0.6, State.ASSEMBLING: 0.35}
_LEAST_FOR_AN_ESTIMATE = 0.08


@dataclass(frozen=True)
class Progress:
    fraction: float
    seconds_left: float | None

    @property
    def time_left(self) -> str:
        if self.seconds_left is None:
            return "Working out the time left"
        minutes = round(self.seconds_left / 60)
        if minutes >= 120:
            return f"About {minutes / 60:.0f} hours left"
        return f"About {minutes} minutes left" if minutes > 1 else "About a minute left, or less"


def progress_of(steps: list[Step]) -> Progress:
    """The steps need their jobs."""
    fraction = 0.0
    for stage, share in _SHARES.items():
        done = [1 if step.is_done else step.job.progress for step in steps if step.stage == stage]
        fraction += share * fmean(done or [0])
    started = steps[0].job.started_at if steps else None
    if started is None or fraction < _LEAST_FOR_AN_ESTIMATE:
        return Progress(fraction, None)
    return Progress(fraction, (timezone.now() - started).total_seconds() * (1 - fraction) / fraction)
