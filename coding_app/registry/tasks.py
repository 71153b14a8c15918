from coding_app.jobs.kinds import Queue, job_kind
from coding_app.registry.starter import STARTER_JOB, install_starter

job_kind(STARTER_JOB, queue=Queue.TRAINING)(install_starter)
