"""One whole HSLDA sweep against tomotopy's plain LDA sweep at the same K, and two threads against one.

The two programs take turns, ten sweeps at a time, so that a change in the machine's speed falls on both.
"""

import argparse
import statistics
import time

from benchmarks.corpus import N_TOPICS, PAPER_DOCUMENTS, SyntheticCorpus, generate
from benchmarks.measuring import peer, time_sweeps

TURN = 10


def against_tomotopy(corpus: SyntheticCorpus, n_sweeps: int) -> None:
    if not (tomotopy := peer("tomotopy")):
        return
    model, turns = tomotopy.LDAModel(k=N_TOPICS, seed=1), []
    model.optim_interval = 0  # Its fastest setting: no updates of alpha.
    for words in corpus.documents:
        model.add_doc(list(map(str, words)))
    model.train(0, workers=1)

    def take_turn(done: int) -> None:
        if done % TURN == 0:
            started = time.process_time()
            model.train(TURN, workers=1)
            turns.append((time.process_time() - started) / TURN)

    _, ours = time_sweeps(corpus, n_sweeps, take_turn, n_threads=1)
    theirs = statistics.median(turns[len(turns) // 2 :])
    print(f"tomotopy {tomotopy.__version__} ({tomotopy.isa}) plain LDA, one thread: {theirs:.3f} s a sweep")
    print(f"HSLDA, all five steps, one thread: {ours:.3f} s a sweep")
    print(f"HSLDA takes {ours / theirs:.2f} times as long (target: at most 1.8; goal: 1.0)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=PAPER_DOCUMENTS)
    parser.add_argument("--sweeps", type=int, default=60, help=f"at least {TURN}; the second half is timed")
    options = parser.parse_args()
    corpus, n_sweeps = generate(options.documents), max(options.sweeps, TURN)
    print(corpus.describe())
    against_tomotopy(corpus, n_sweeps)
    one, two = (time_sweeps(corpus, n_sweeps, n_threads=count)[0] for count in (1, 2))
    print(f"One thread {one:.3f} s, two threads {two:.3f} s: {one / two:.2f} times as fast (target: at least 1.6)")
    for name, variant in (("Plain LDA", {"method": "lda"}), ("Collapsed HSLDA", {"inference": "collapsed"})):
        seconds, _ = time_sweeps(corpus, n_sweeps // 2, n_threads=1, **variant)
        print(f"{name} from the same code, one thread: {seconds:.3f} s a sweep")


if __name__ == "__main__":
    main()
