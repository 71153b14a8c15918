import os
from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from coding_app.common.errors import InputError
from coding_app.engine.models import save_model
from coding_app.engine.settings import ABSENT_LABELS, METHODS, TrainingSettings
from coding_app.management.base import Command as FileCommand
from coding_app.management.files import add_files, add_tree, chosen_tree, progress_bar, read_cases, warn


class Command(FileCommand):
    help = "Train a model on coded charts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        defaults = TrainingSettings()
        add_files(parser)
        parser.add_argument("--out", metavar="MODEL", type=Path, required=True, help="the model file to write")
        parser.add_argument("--method", choices=METHODS, default=defaults.method, help="default: %(default)s")
        add_tree(parser)
        parser.add_argument("--topics", metavar="K", type=int, default=defaults.topics, help="default: %(default)s")
        parser.add_argument(
            "--sweeps", metavar="N", type=int, default=defaults.sweeps, help="burn-in included; default: %(default)s"
        )
        parser.add_argument("--threads", metavar="T", type=int, help="default: all cores")
        parser.add_argument("--seed", metavar="S", type=int, default=defaults.seed, help="default: %(default)s")
        parser.add_argument(
            "--mu", metavar="M", type=float, default=defaults.mu, help="prior mean; default: %(default)s"
        )
        parser.add_argument(
            "--sigma", metavar="S", type=float, default=defaults.sigma, help="prior variance; default: %(default)s"
        )
        parser.add_argument(
            "--absent-labels", choices=ABSENT_LABELS, default=defaults.absent_labels, help="default: %(default)s"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        chosen = TrainingSettings(**{field.name: options[field.name] for field in fields(TrainingSettings)})
        out = Path(options["out"])
        _check_destination(out, [Path(path) for path in (*options["files"], options["hierarchy"]) if path])
        system = chosen_tree(options)

        from coding_app.engine.training import train

        with progress_bar("Training") as progress:
            model = train(read_cases(options["files"], system), system, chosen, progress=progress, warn=warn)
        save_model(model, out)
        codes = int((model.fit.code_counts > 0).sum())
        self.stdout.write(f"Trained {chosen.method} on {model.training_charts:,} charts with {codes:,} codes: {out}")


def _check_destination(out: Path, inputs: list[Path]) -> None:
    """Find out before training, and not after it, that the model cannot be written."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file name.")
    if out.resolve() in map(Path.resolve, inputs):
        raise InputError(f"{out} is one of the input files. Give --out another name.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"The folder {out.parent} cannot be written to.")
