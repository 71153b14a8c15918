"""Runs jobs in the test's own process, through the same claim and bookkeeping as a worker."""

from django.utils import timezone

from coding_app.jobs import running
from coding_app.jobs.models import Job, Queue


def run_jobs(queue=None, *, limit=None, crashes_ok=False):
    """Run jobs, and those that they enqueue, until none is left. Returns how many attempts were made.

    Retries do not wait. A crash is raised in the test unless `crashes_ok` is set.
    """
    attempts = 0
    while attempts != limit:
        Job.objects.filter(state=Job.State.PENDING).update(run_after=timezone.now())
        claims = (running.claim_next(name, "test") for name in ([queue] if queue else Queue))
        job = next(filter(None, claims), None)
        if job is None:
            break
        attempts += 1
        crash = running.run(job)
        if crash and not crashes_ok:
            raise crash
    return attempts
