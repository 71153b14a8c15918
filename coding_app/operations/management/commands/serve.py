import signal
import time
from argparse import ArgumentParser
from contextlib import ExitStack, suppress
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from coding_app.accounts.services import create_first_admin
from coding_app.common.errors import InputError
from coding_app.jobs.broker import waiting_messages
from coding_app.jobs.models import Queue
from coding_app.management import base as commands
from coding_app.operations import stack, supervisor
from coding_app.registry.starter import request_starter

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
WATCH_INTERVAL_SECONDS = 0.2


def _begin_stopping(*_: object) -> None:
    for number in STOP_SIGNALS:  # A second Ctrl-C must not cut short the stopping of the children.
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


class Command(commands.Command):
    help = "Migrate, then run the web server, the broker and the workers on 127.0.0.1 until Ctrl-C or SIGTERM."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
        parser.add_argument("--demo", action="store_true", help="load synthetic charts to try things on")
        parser.add_argument("--workers", type=int, default=1, help="scoring workers; 0 starts no worker of any kind")
        parser.add_argument("--web-processes", type=int, default=1, help="about one for every 25 coders")

    def handle(self, *, port: int, demo: bool, workers: int, web_processes: int, **_: Any) -> None:
        if not 0 <= port <= 65535 or workers < 0 or web_processes < 1:
            raise InputError("--port goes from 0 to 65535, --workers from 0, and --web-processes from 1.")
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
                signal.signal(number, _begin_stopping)
        with suppress(KeyboardInterrupt), ExitStack() as cleanup:
            listener = cleanup.enter_context(stack.listen(port))
            self.check(include_deployment_checks=bool(settings.PUBLIC_URL))
            brokers = cleanup.enter_context(stack.broker())
            commands.migrate()
            if waiting_messages(Queue.SCORING) is None:
                self.stderr.write("The broker at REDIS_URL is not answering. Jobs will wait until it does.")
            request_starter()

            stack.prepare_environment()
            cleanup.enter_context(stack.shared_metrics())
            background, web = stack.workers(workers), stack.web_processes(web_processes, listener)
            cleanup.callback(supervisor.stop, [*web, *background])
            for child in background:
                child.start()
            if demo:
                call_command("load_demo")
            self.announce(listener.getsockname()[1])
            connection.close()
            while True:
                for child in [*brokers, *web, *background]:
                    child.restart_if_dead()
                time.sleep(WATCH_INTERVAL_SECONDS)
        self.stdout.write("Stopped.")

    def announce(self, port: int) -> None:
        lines = [f"HSLDA Coder is at http://127.0.0.1:{port}/"]
        if settings.PUBLIC_URL:
            lines.append(f"  Users reach it through the proxy at {settings.PUBLIC_URL}/")
        if first_admin := create_first_admin():
            lines += [f"  Username: {first_admin[0]}", f"  Password: {first_admin[1]}"]
            lines.append("  This is shown only once. If you lose it, run the command reset_password.")
        lines += [f"  Data: {settings.DATA_DIR}", f"  Broker: {settings.BROKER.label}", "Press Ctrl-C to stop."]
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
