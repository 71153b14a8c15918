import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from coding_app.jobs.models import Queue
from coding_app.jobs.worker import worker_command, worker_environment
from coding_app.management.base import DatabaseCommand
from coding_app.operations.stack import prepare_environment


class Command(DatabaseCommand):
    help = "Run one more Celery worker, on this machine or on another that has the same settings and data folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=Queue.values, metavar="QUEUE", help=", ".join(Queue.values))

    def handle(self, *, queues: list[str], **_: Any) -> None:
        self.check(include_deployment_checks=bool(settings.PUBLIC_URL))
        connection.close()
        prepare_environment()
        command = worker_command(queues)
        os.execve(command[0], command, worker_environment(queues))
