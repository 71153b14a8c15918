from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from coding_app.jobs import running, sweeper
from coding_app.jobs.models import Job, Queue, Schedule, Worker
from coding_app.jobs.services import enqueue, worker_is_alive

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def harmless_kind(declare):
    declare(lambda job: None)


@pytest.mark.django_db(transaction=True)
def test_a_message_is_sent_only_on_commit(empty_broker):
    with transaction.atomic():
        enqueue("test")
        assert empty_broker.waiting_messages(Queue.SCORING) == 0
    assert empty_broker.waiting_messages(Queue.SCORING) == 1


def test_lost_messages_are_made_up_for_once(empty_broker):
    for _ in range(3):
        enqueue("test")
    empty_broker.wake(Queue.SCORING)
    sweeper.recover_jobs()
    sweeper.recover_jobs()
    assert empty_broker.waiting_messages(Queue.SCORING) == 3


def test_only_a_silent_workers_job_is_taken_back(settings):
    enqueue("test"), enqueue("test")
    silent, beating = (running.claim_next(Queue.SCORING, name) for name in ("silent", "beating"))
    Job.objects.filter(pk=silent.pk).update(heartbeat_at=timezone.now() - 2 * settings.JOB_TIMEOUT)
    sweeper.recover_jobs()
    assert dict(Job.objects.values_list("pk", "state")) == {silent.pk: "pending", beating.pk: "running"}


def test_a_job_that_keeps_killing_its_worker_is_set_aside():
    enqueue("test")
    for _ in range(3):
        Job.objects.update(run_after=timezone.now())
        Worker.objects.update_or_create(name="doomed", queue=Queue.SCORING, defaults={"has_stopped": False})
        assert worker_is_alive() and running.claim_next(Queue.SCORING, "doomed")
        sweeper.bury_worker("doomed")
    assert Job.objects.get().state == Job.State.FAILED
    assert not worker_is_alive()


def test_periodic_work_runs_when_due_whatever_its_neighbours_do(monkeypatch):
    calls, hour = [], timedelta(hours=1)
    monkeypatch.setattr(sweeper, "PERIODIC", {"bad": (hour, lambda: 1 / 0), "good": (hour, lambda: calls.append(1))})
    sweeper.run_periodic_work()
    sweeper.run_periodic_work()
    assert calls == [1]
    Schedule.objects.update(due_at=timezone.now())
    sweeper.run_periodic_work()
    assert calls == [1, 1]


def test_pruning_keeps_recent_and_failed_jobs():
    old = timezone.now() - 2 * sweeper.KEEP_FINISHED_JOBS
    for state, when in [("done", old), ("done", timezone.now()), ("failed", old)]:
        Job.objects.create(kind="test", queue=Queue.SCORING, state=state, finished_at=when)
    sweeper.prune()
    assert not Job.objects.filter(state="done", finished_at=old).exists()
    assert Job.objects.count() == 2
