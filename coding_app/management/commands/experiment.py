from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from coding_app.engine.settings import ABSENT_LABELS, TrainingSettings
from coding_app.management.base import Command as FileCommand
from coding_app.management.files import add_tree, chosen_tree, progress_bar, read_cases, warn

SETTINGS = ("topics", "sweeps", "sigma", "absent_labels", "seed", "threads")
DEFAULT = "default: %(default)s"


class Command(FileCommand):
    help = "Run the HSLDA paper's experiments: three models, and its figures 2 and 3. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        defaults = TrainingSettings()
        parser.add_argument("train", metavar="TRAIN", type=Path, help="coded charts to fit to")
        parser.add_argument("test", metavar="TEST", type=Path, help="coded charts to measure on")
        parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="for roc.csv and the figures")
        add_tree(parser)
        parser.add_argument("--absent-labels", choices=ABSENT_LABELS, default="unobserved", help=DEFAULT)
        parser.add_argument("--sweeps", metavar="N", type=int, default=defaults.sweeps, help=f"of each fit; {DEFAULT}")
        parser.add_argument("--topics", metavar="K", type=int, default=defaults.topics, help=DEFAULT)
        parser.add_argument(
            "--sigma", metavar="S", type=float, help="prior variance; default: 1, or 10 with absent labels negative"
        )
        parser.add_argument("--mu-step", metavar="STEP", type=float, default=0.2, help=f"of figure 2; {DEFAULT}")
        parser.add_argument("--seed", metavar="S", type=int, default=defaults.seed, help=DEFAULT)
        parser.add_argument("--threads", metavar="T", type=int, help="fits at a time; default: all cores")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["sigma"] is None:
            # With absent labels unobserved, only the prior holds probabilities down, and a wide one cannot.
            options["sigma"] = 1.0 if options["absent_labels"] == "unobserved" else TrainingSettings().sigma
        chosen = TrainingSettings(**{name: options[name] for name in SETTINGS})
        system = chosen_tree(options)
        train, test = (read_cases([Path(options[name])], system) for name in ("train", "test"))
        out = Path(options["out"])

        from coding_app.engine.experiments import collect, prepare, summary, write_report

        out.mkdir(parents=True, exist_ok=True)
        workspace = self.workspace(out)
        names = prepare(train, test, system, chosen, workspace, options["mu_step"], warn)
        with progress_bar(f"Running {len(names)} fits") as advance:
            self.run_fits(workspace, names, chosen.threads, lambda done: advance(done, None))
        points = collect(workspace, names)
        write_report(points, out)
        self.stdout.write("\n".join([*summary(points), f"Wrote roc.csv, figure2.svg and figure3.svg to {out}"]))

    def workspace(self, out: Path) -> Path:
        return out / "fits"

    def run_fits(
        self, workspace: Path, names: list[str], threads: int | None, progress: Callable[[float], object]
    ) -> None:
        from coding_app.engine.experiments import run_fits

        run_fits(workspace, names, threads=threads, progress=progress)
