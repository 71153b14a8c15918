"""The time and peak memory of `train` on the synthetic corpus, from text to model file.

For the memory at ten times the paper's size: --documents 50000 --sweeps 4.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.corpus import PAPER_DOCUMENTS, generate
from benchmarks.measuring import run_command
from coding_app.engine.settings import METHODS, TrainingSettings


def write_charts(n_documents: int, path: Path) -> str:
    corpus = generate(n_documents)
    corpus.write_jsonl(path)
    return corpus.describe()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=PAPER_DOCUMENTS)
    parser.add_argument("--sweeps", type=int, default=TrainingSettings().sweeps)
    parser.add_argument("--method", choices=METHODS, default="full")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        charts, model = Path(folder) / "charts.jsonl", Path(folder) / "model"
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from its parent's, so this one stays small.
            print(pool.submit(write_charts, options.documents, charts).result(), flush=True)
        cost = run_command("train", charts, "--out", model, "--method", options.method, "--sweeps", options.sweeps)
        megabytes = model.stat().st_size / 1e6
    print(f"train --method {options.method} --sweeps {options.sweeps}, on all cores:")
    print(f"{cost.seconds / 60:.1f} minutes (target: at most 10, at the paper's size on two cores)")
    print(f"{cost.cpu_seconds / 60:.1f} processor minutes; a model of {megabytes:.0f} MB")
    print(f"It peaks at {cost.gigabytes:.2f} GB (target: under 2, at ten times the paper's size)")


if __name__ == "__main__":
    main()
