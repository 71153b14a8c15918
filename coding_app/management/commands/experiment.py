from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from coding_app.commands import Command as FileCommand
from coding_app.engine.settings import ABSENT_LABELS, TrainingSettings
from coding_app.errors import InputError
from coding_app.management.files import add_code_system, progress_bar, read_cases, warn
from coding_app.terminology import load_code_system, read_hierarchy

SETTINGS = ("topics", "sweeps", "sigma", "absent_labels", "seed", "threads")
DEFAULT = "default: %(default)s"


class Command(FileCommand):
    help = "Run the HSLDA paper's experiments: three models, and its figures 2 and 3. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        defaults = TrainingSettings()
        parser.add_argument("train", metavar="TRAIN", type=Path, help="coded charts to fit to")
        parser.add_argument("test", metavar="TEST", type=Path, help="coded charts to measure on")
        parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="for roc.csv and the figures")
        add_code_system(parser, "default: the installation's")
        parser.add_argument("--hierarchy", metavar="TSV", type=Path, help="your own tree: code, parent, description")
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
        if options["hierarchy"] and options["code_system"]:
            raise InputError("Give --hierarchy or --code-system, not both.")
        if options["hierarchy"]:
            system = read_hierarchy(Path(options["hierarchy"]))
        else:
            system = load_code_system(options["code_system"] or settings.CODE_SYSTEM)
        train, test = (read_cases([Path(options[name])], system) for name in ("train", "test"))
        out = Path(options["out"])

        from coding_app.engine.experiment import prepare, run_experiment
        from coding_app.engine.experiment_report import summary, write_report

        names = prepare(train, test, system, chosen, out / "fits", options["mu_step"], warn)
        with progress_bar(f"Running {len(names)} fits") as advance:
            points = run_experiment(
                out / "fits", names, threads=chosen.threads, progress=lambda done: advance(done, None)
            )
        write_report(points, out)
        self.stdout.write("\n".join([*summary(points), f"Wrote roc.csv, figure2.svg and figure3.svg to {out}"]))
