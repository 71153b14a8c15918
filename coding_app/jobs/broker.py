"""The Celery application. A message says only "there is work in this queue", so losing or doubling one is harmless."""

import logging
import os
import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings

from coding_app.jobs.models import Queue

logger = logging.getLogger(__name__)

WAKE_TASK = "coding_app.run_next_job"
EMBEDDED_POLLING_SECONDS = 0.2

# Celery would let these override the settings, and they can only be meant for some other program.
for _name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_name]

app = Celery("hslda-coder", fixups=[])
app.conf.update(
    broker_url=settings.BROKER.url,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_queues={queue: {"exchange": queue, "routing_key": queue} for queue in Queue.values},
    task_default_queue=Queue.SCORING.value,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # Only silences a warning: no task acknowledges late.
)
if settings.BROKER.file:
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = EMBEDDED_POLLING_SECONDS  # As an option it would be passed on to SQLAlchemy.
else:
    # A page must not hang on a broker that is down.
    app.conf.broker_transport_options = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 10}


def wake(queue: str, count: int = 1) -> None:
    """Never fails: if the broker is down, the sweeper sends the message again."""
    try:
        for _ in range(count):
            app.send_task(WAKE_TASK, args=[str(queue)], queue=str(queue))
    except Exception as error:
        logger.warning("The broker could not be reached (%s); the job will wait for it.", type(error).__name__)


def waiting_messages(queue: str) -> int | None:
    """None if the broker is down."""
    try:
        with app.pool.acquire(block=True, timeout=5) as connection:
            return connection.default_channel.queue_declare(str(queue)).message_count
    except Exception:
        return None


def prune_delivered_messages() -> None:
    """The embedded broker only hides a message that it has delivered."""
    if settings.BROKER.file and waiting_messages(Queue.SCORING) is not None:
        with closing(sqlite3.connect(settings.BROKER.file, timeout=30)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
