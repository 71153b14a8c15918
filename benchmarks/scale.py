"""A sweep's time and the sampler's peak memory at the paper's size and at ten times that, each in a new process."""

import argparse
import resource
from concurrent.futures import ProcessPoolExecutor

from benchmarks.corpus import PAPER_DOCUMENTS, generate
from benchmarks.measuring import peak_gigabytes, time_sweeps

FACTOR = 10


def measure(n_documents: int, n_sweeps: int) -> tuple[float, float]:
    corpus = generate(n_documents)
    _, seconds = time_sweeps(corpus, n_sweeps, n_threads=1)
    gigabytes = peak_gigabytes(resource.getrusage(resource.RUSAGE_SELF))
    print(f"{corpus.describe()}: {seconds:.3f} s a sweep on one thread, {gigabytes:.2f} GB", flush=True)
    return seconds, gigabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=PAPER_DOCUMENTS, help="of the smaller corpus")
    parser.add_argument("--sweeps", type=int, default=16, help="the second half is timed")
    options = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        sizes = [options.documents, FACTOR * options.documents]
        (small, _), (large, gigabytes) = pool.map(measure, sizes, [options.sweeps] * 2)
    print(f"Ten times the corpus takes {large / small:.1f} times as long (target: at most 11)")
    print(f"It peaks at {gigabytes:.2f} GB (target: under 2)")


if __name__ == "__main__":
    main()
