from coding_app.jobs.kinds import WARM_UPS, Queue, job_kind
from coding_app.registry.loading import scorer_for
from coding_app.registry.services import active_version
from coding_app.registry.starter import STARTER_JOB, install_starter


def load_active_model() -> None:
    if version := active_version():
        scorer_for(version)


WARM_UPS[Queue.SCORING] = load_active_model
job_kind(STARTER_JOB, queue=Queue.TRAINING)(install_starter)
