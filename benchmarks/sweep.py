"""One whole HSLDA sweep against tomotopy's plain LDA sweep at the same K, and two threads against one."""

import argparse
from collections.abc import Callable
from types import ModuleType

from benchmarks.corpus import N_TOPICS, PAPER_DOCUMENTS, SyntheticCorpus, generate
from benchmarks.measuring import Contender, our_chain, peer, time_in_turns

TURN = 5
ONE, TWO, THEIRS = "HSLDA, one thread", "HSLDA, two threads", "tomotopy's plain LDA, one thread"


def tomotopy_chain(tomotopy: ModuleType, corpus: SyntheticCorpus, n_sweeps: int) -> Contender:
    model = tomotopy.LDAModel(k=N_TOPICS, seed=1)
    model.optim_interval = 0  # Its fastest setting: no updates of alpha.
    for words in corpus.documents:
        model.add_doc(list(map(str, words)))

    def run(lap: Callable[[], None]) -> None:
        for _ in range(n_sweeps // TURN):
            model.train(TURN, workers=1)  # Each call has a cost of its own, so it is not made for each sweep.
            for _ in range(TURN):
                lap()

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=PAPER_DOCUMENTS)
    parser.add_argument("--turns", type=int, default=6, help=f"of {TURN} sweeps: so many are run, and as many timed")
    options = parser.parse_args()
    corpus, n_sweeps = generate(options.documents), 2 * TURN * options.turns
    print(corpus.describe())
    contenders = {
        ONE: our_chain(corpus, n_sweeps, n_threads=1),
        TWO: our_chain(corpus, n_sweeps, n_threads=2),
        "Collapsed HSLDA, one thread": our_chain(corpus, n_sweeps, n_threads=1, inference="collapsed"),
        "Plain LDA from the same code, one thread": our_chain(corpus, n_sweeps, n_threads=1, method="lda"),
    }
    if tomotopy := peer("tomotopy"):
        print(f"tomotopy {tomotopy.__version__} ({tomotopy.isa})")
        contenders[THEIRS] = tomotopy_chain(tomotopy, corpus, n_sweeps)
    seconds = dict(zip(contenders, time_in_turns(list(contenders.values()), TURN), strict=True))
    for name, each in seconds.items():
        print(f"{name}: {each:.3f} s a sweep")
    if tomotopy:
        print(f"HSLDA takes {seconds[ONE] / seconds[THEIRS]:.2f} times as long (target: at most 1.8; goal: 1.0)")
    print(f"Two threads are {seconds[ONE] / seconds[TWO]:.2f} times as fast as one (target: at least 1.6)")


if __name__ == "__main__":
    main()
