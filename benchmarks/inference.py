"""The explicit sampler against the collapsed one: dev MAP on codiesp-icd9 for chains of growing length."""

import argparse
import itertools
import time

import numpy as np

from benchmarks.measuring import real_corpus
from coding_app.engine.evaluation import DEPTH, ranking_figures
from coding_app.engine.reading import Vocabulary
from sampler import HSLDA


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, nargs="+", default=[50, 100, 200, 400])
    parser.add_argument("--seeds", type=int, default=2, help="how many chains to average the figures over")
    parser.add_argument("--centre-on-parent", action="store_true")
    options = parser.parse_args()
    system, train, dev = real_corpus("codiesp-icd9")
    vocabulary, documents = Vocabulary.build(case.text for case in train)
    new_documents = [vocabulary.encode(case.text) for case in dev]
    labels = [[system.index[code] for code in case.codes if code in system] for case in train]
    HSLDA(system.parents, n_sweeps=1).fit(documents, labels)  # Compiling is not timed.

    print("inference  sweeps  seconds    MAP   (one thread)")
    for n_sweeps, inference in itertools.product(options.sweeps, ("explicit", "collapsed")):
        results = []
        for seed in range(options.seeds):
            started = time.process_time()
            model = HSLDA(
                system.parents,
                n_sweeps=n_sweeps,
                inference=inference,
                centre_on_parent=options.centre_on_parent,
                n_threads=1,
                random_state=seed,
            ).fit(documents, labels, n_words=len(vocabulary))
            seconds = time.process_time() - started
            rows = model.posterior_.label_proba(model.transform(new_documents))
            rankings = [[(system.codes[node], row[node]) for node in np.argsort(-row)[:DEPTH]] for row in rows]
            results.append((seconds, ranking_figures([set(case.codes) for case in dev], rankings)["map"]))
        seconds, precision = np.mean(results, axis=0)
        print(f"{inference:10}{n_sweeps:7}{seconds:9.1f}{precision:7.3f}", flush=True)


if __name__ == "__main__":
    main()
