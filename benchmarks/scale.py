"""A sweep's time at the paper's size and at ten times that, on one thread."""

import argparse

from benchmarks.corpus import FACTOR, PAPER_DOCUMENTS, generate
from benchmarks.measuring import our_chain, time_in_turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=PAPER_DOCUMENTS, help="of the smaller corpus")
    parser.add_argument("--sweeps", type=int, default=24, help="the second half is timed")
    options = parser.parse_args()
    corpora = [generate(options.documents), generate(FACTOR * options.documents)]
    small, large = time_in_turns([our_chain(corpus, options.sweeps, n_threads=1) for corpus in corpora], turn=2)
    for corpus, seconds in zip(corpora, (small, large), strict=True):
        print(f"{corpus.describe()}: {seconds:.3f} s a sweep")
    print(f"Ten times the corpus takes {large / small:.1f} times as long (target: at most 11)")


if __name__ == "__main__":
    main()
