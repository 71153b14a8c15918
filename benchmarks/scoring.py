"""Scoring a 1,500-word summary, evidence included: in a warm process, and by `suggest` from a cold start.

The summaries are the demo's synthetic notes, joined end to end, so they name more conditions than most real ones.
"""

import argparse
import itertools
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import run_command
from coding_app.demo.generator import generate_charts
from coding_app.demo.summaries import load_summaries
from coding_app.encounter import Case
from coding_app.engine.models import load_model, save_model
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training import starter_path, train
from coding_app.terminology import load_code_system

WORDS = 1_500
COLD_STARTS = 5


def long_summaries() -> Iterator[Case]:
    cases = [summary.case for summary in load_summaries()]
    for number, case in enumerate(cases):
        joined = "\n\n".join(other.text for other in cases[number:] + cases[:number])
        words = itertools.islice(re.finditer(r"\S+\s*", joined), WORDS)
        yield Case.of(case.id, "".join(word[0] for word in words), case.codes)


def measure(name: str, model: Path, folder: Path) -> None:
    scorer, (first, *others), seconds = Scorer(load_model(model)), long_summaries(), []
    scorer.score([first])
    for case in others:
        started = time.perf_counter()
        scorer.score([case])
        seconds.append(time.perf_counter() - started)
    print(
        f"{name}, warm: median {statistics.median(seconds) * 1e3:.0f} ms, slowest {max(seconds) * 1e3:.0f} ms", end=""
    )
    print(" (target: at most 50)")
    note = folder / "summary.txt"
    note.write_text(first.text, encoding="utf-8")
    costs = sorted(run_command("suggest", note, "--model", model) for _ in range(COLD_STARTS))
    median = costs[len(costs) // 2]
    print(f"{name}, suggest from a cold start: {median.seconds:.1f} s (target: at most 5)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="measure this model, and not one trained on the demo's charts")
    parser.add_argument("--charts", type=int, default=300, help="how many of the demo's charts to train on")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure("Starter", starter_path("icd9cm"), folder)
        if not options.model:
            model = train(generate_charts(options.charts), load_code_system("icd9cm"), TrainingSettings())
            save_model(model, folder / "model")
        measure("Trained", options.model or folder / "model", folder)


if __name__ == "__main__":
    main()
