import errno
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from coding_app.common.errors import InputError
from coding_app.jobs import running
from coding_app.jobs.models import Job, Priority, Queue
from coding_app.jobs.services import cancel, enqueue, retry
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.django_db


def fresh(job):
    job.refresh_from_db()
    return job


def crash(job):
    raise ValueError("The patient has " + "lupus")


def test_an_upload_goes_ahead_of_bulk_work_and_other_queues_are_left_alone(declare):
    order = []
    declare(lambda job, name: order.append(name))
    declare(lambda job: order.append("training"), "train", Queue.TRAINING)
    enqueue("train", priority=Priority.INTERACTIVE)
    for name, priority in [("bulk1", Priority.BULK), ("bulk2", Priority.BULK), ("upload", Priority.INTERACTIVE)]:
        enqueue("test", priority=priority, name=name)
    run_jobs(Queue.SCORING)
    assert order == ["upload", "bulk1", "bulk2"]


def test_a_key_merges_with_a_waiting_job_but_not_with_one_that_has_started(declare):
    declare(lambda job: None)
    first = enqueue("test", key="all", priority=Priority.BULK)
    assert enqueue("test", key="all", priority=Priority.INTERACTIVE) == first
    assert fresh(first).priority == Priority.INTERACTIVE
    running.claim_next(Queue.SCORING, "worker")
    assert enqueue("test", key="all") != first


@pytest.mark.parametrize("argument", ["Admitted with chest pain", ["a b"], {"text": "x"}])
def test_arguments_cannot_carry_text(declare, argument):
    declare(lambda job, note: None)
    with pytest.raises(TypeError):
        enqueue("test", note=argument)


def test_a_crashing_job_is_set_aside_after_its_attempts_without_the_exceptions_words(declare):
    given_up = []
    declare(crash, on_failure=given_up.append)
    job = enqueue("test")
    assert run_jobs(crashes_ok=True) == 3
    assert (fresh(job).state, given_up) == (Job.State.FAILED, [job])
    assert job.error.startswith("ValueError in crash") and "lupus" not in job.error

    declare(lambda job: None)
    retry(job=job)
    run_jobs()
    assert (fresh(job).state, job.error) == (Job.State.DONE, "")


def test_a_retry_waits(declare):
    declare(crash)
    enqueue("test")
    running.run(running.claim_next(Queue.SCORING, "worker"))
    job = Job.objects.get()
    assert job.state == Job.State.PENDING and job.run_after >= job.started_at + running.RETRY_DELAY


def test_a_broken_failure_handler_does_not_keep_the_job_alive(declare):
    declare(crash, max_attempts=1, on_failure=crash)
    job = enqueue("test")
    run_jobs(crashes_ok=True)
    assert fresh(job).state == Job.State.FAILED


@pytest.mark.parametrize(
    ("error", "attempts", "words"),
    [(InputError("Too few charts."), 1, "Too few charts."), (OSError(errno.ENOSPC, "No space"), 3, "disk is full")],
)
def test_known_causes_are_told_plainly(declare, error, attempts, words):
    def fail(job):
        raise error

    declare(fail)
    job = enqueue("test")
    assert run_jobs(crashes_ok=True) == attempts
    assert words in fresh(job).error


def test_cancelling_stops_a_waiting_job_and_a_running_one(declare):
    steps = []

    def work(job):
        job.progress(0.25, "A quarter")
        steps.append(Job.objects.values_list("progress", "message").get(pk=job.id))
        cancel(job=Job.objects.get(pk=job.id))
        job.progress(1)
        steps.append("went on")

    declare(work)
    waiting, started = enqueue("test"), enqueue("test")
    cancel(job=waiting)
    run_jobs()
    assert steps == [(0.25, "A quarter")]
    assert fresh(waiting).state == fresh(started).state == Job.State.CANCELLED


def test_a_shutdown_puts_the_job_back_at_no_cost(declare):
    declare(lambda job: job.progress(0.5))
    job = enqueue("test")
    running.run(running.claim_next(Queue.SCORING, "worker"), shutting_down=lambda: True)
    assert (fresh(job).state, job.attempts) == (Job.State.PENDING, 0)


@pytest.mark.parametrize("work", [lambda job: None, lambda job: job.progress(1), crash])
def test_a_worker_that_was_taken_for_dead_cannot_report(declare, work):
    declare(work)
    job = enqueue("test")
    slow = running.claim_next(Queue.SCORING, "slow")
    running.fail(slow, "silent", delay=0 * running.RETRY_DELAY)
    running.claim_next(Queue.SCORING, "second")
    running.run(slow)
    assert (fresh(job).state, job.worker, job.progress) == (Job.State.RUNNING, "second", 0)


@pytest.mark.django_db(transaction=True)
def test_racing_workers_each_get_different_jobs(declare):
    declare(lambda job: None)
    ids = [enqueue("test").pk for _ in range(40)]
    start = Barrier(8)

    def claim_all(name):
        start.wait()
        try:
            return [job.pk for job in iter(lambda: running.claim_next(Queue.SCORING, str(name)), None)]
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pk for claimed in pool.map(claim_all, range(8)) for pk in claimed) == ids
