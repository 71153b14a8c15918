"""The time and peak memory of `train` on the synthetic corpus, from text to model file.

The large corpus gets a short chain, since memory does not depend on its length.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.corpus import FACTOR, PAPER_DOCUMENTS, generate
from benchmarks.measuring import run_command
from coding_app.engine.settings import METHODS, TrainingSettings

SHORT_CHAIN = 8  # Long enough that checkpoints are written.


def write_charts(n_documents: int, path: Path) -> str:
    corpus = generate(n_documents)
    corpus.write_jsonl(path)
    return corpus.describe()


def train(n_documents: int, method: str, sweeps: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        charts, model = Path(folder) / "charts.jsonl", Path(folder) / "model"
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from its parent's, so this one stays small.
            print(pool.submit(write_charts, n_documents, charts).result(), flush=True)
        cost = run_command("train", charts, "--out", model, "--method", method, "--sweeps", sweeps)
        print(
            f"train --method {method} --sweeps {sweeps}, on all cores: {cost.seconds / 60:.1f} minutes "
            f"({cost.cpu_seconds / 60:.1f} of processor time), a peak of {cost.gigabytes:.2f} GB, "
            f"and a model of {model.stat().st_size / 1e6:.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=PAPER_DOCUMENTS, help="of the smaller corpus")
    parser.add_argument("--sweeps", type=int, default=TrainingSettings().sweeps, help="on the smaller corpus")
    parser.add_argument("--method", choices=METHODS, default="full")
    options = parser.parse_args()
    train(options.documents, options.method, options.sweeps)
    print("Target: at most 10 minutes, at the paper's size on two cores")
    train(FACTOR * options.documents, options.method, SHORT_CHAIN)
    print("Target: under 2 GB, at ten times the paper's size")


if __name__ == "__main__":
    main()
