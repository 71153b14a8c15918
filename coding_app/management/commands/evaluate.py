import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from coding_app.engine.evaluation import evaluate
from coding_app.engine.models import load_model
from coding_app.management.base import Command as FileCommand
from coding_app.management.files import add_files, read_cases, warn

NAMES = {
    "charts": "Coded charts",
    "map": "Mean average precision, top 200",
    "p_at_8": "Precision at 8",
    "r_at_15": "Recall at 15",
    "f1": "Micro-F1 at probability 0.3",
    "best_f1": "Micro-F1 at the best threshold",
    "calibration_error": "Calibration error, from probability 0.1",
    "removed_in_top_5": "Removed code is in the top 5",
    "missing_recall": "Removed code is flagged missing",
    "false_missing_per_chart": "Missing flags on an untouched chart",
    "wrong_code_auc": "AUC, added wrong code against right ones",
    "wrong_code_recall": "Added wrong code is flagged",
    "false_doubts_per_chart": "Doubtful-code flags on an untouched chart",
}


class Command(FileCommand):
    help = "Measure a model's suggestions and flags on coded charts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", type=Path)
        add_files(parser)
        parser.add_argument("--format", choices=("table", "json"), default="table")
        parser.add_argument("--seed", metavar="S", type=int, default=0, help="chooses the removed and added codes")

    def handle(self, *args: Any, **options: Any) -> None:
        from coding_app.engine.scoring import Scorer

        model = load_model(options["model"])
        cases = [case for case in read_cases(options["files"], model.system) if case.codes]
        if trained_on := sum(model.fold_of(case) is not None for case in cases):
            effect = "they are judged out of fold" if model.folds else "the figures flatter it"
            warn(f"The model was trained on {trained_on:,} of these charts: {effect}.")
        with tqdm(total=len(cases), desc="Evaluating", unit=" charts", delay=1, disable=None) as bar:
            figures = evaluate(Scorer(model), cases, seed=abs(options["seed"]), tick=bar.update)
        if options["format"] == "json":
            self.stdout.write(json.dumps(figures))
        else:
            self.stdout.write(
                "\n".join(f"{title:44}{figures[name]:>7}" for name, title in NAMES.items() if name in figures)
            )
