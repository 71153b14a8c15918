from contextlib import suppress

from coding_app.engine.signals import MissingEncoderError
from coding_app.jobs.kinds import WARM_UPS, Queue, job_kind, periodic
from coding_app.registry.loading import scorer_for
from coding_app.registry.services import active_version
from coding_app.registry.starter import STARTER_JOB, install_starter, notice_new_references

SECONDS_BETWEEN_LOOKS = 30


def load_active_model() -> None:
    if version := active_version():
        with suppress(MissingEncoderError):  # The status page says so, as does each chart that cannot be scored.
            scorer_for(version)


WARM_UPS[Queue.SCORING] = load_active_model
job_kind(STARTER_JOB, queue=Queue.TRAINING)(install_starter)
periodic("registry.references", seconds=SECONDS_BETWEEN_LOOKS)(notice_new_references)
