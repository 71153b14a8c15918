from collections.abc import Callable
from pathlib import Path

from coding_app.common.errors import InputError
from coding_app.jobs.models import Queue
from coding_app.jobs.services import worker_is_alive
from coding_app.management.base import migrate
from coding_app.management.commands import experiment
from coding_app.training.experiments import run_on_workers, shared_workspace


class Command(experiment.Command):
    help = "Run the paper's experiments as `experiment` does, with the fits shared among the training workers."

    def prepare(self) -> None:
        migrate()
        if not worker_is_alive(Queue.TRAINING):
            raise InputError("No training worker is running. Start `serve` or `worker training`, or use `experiment`.")

    def workspace(self, out: Path) -> Path:
        return shared_workspace()

    def run_fits(
        self, workspace: Path, names: list[str], threads: int | None, progress: Callable[[float], object]
    ) -> None:
        run_on_workers(names, progress)
