"""Accuracy and time beside a TF-IDF linear SVM and napkinXC, on the dev set of each public corpus."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measuring import REAL_CORPORA, peer, real_corpus
from coding_app.encounter import Case
from coding_app.engine.evaluation import DEPTH, ranking_figures
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training import train
from coding_app.terminology import CodeSystem

Ranker = Callable[[list[Case]], list[list[tuple[str, float]]]]


def fit_ours(cases: list[Case], system: CodeSystem, settings: TrainingSettings) -> Ranker:
    scorer = Scorer(train(cases, system, settings))
    return lambda new: [
        [(score.code, score.probability or 0.0) for score in scores.suggestions]
        for scores in scorer.score(new, top=DEPTH)
    ]


def _tf_idf(cases: list[Case]) -> tuple[Callable[[list[Case]], Any], list[str]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english").fit(case.text for case in cases)
    codes = sorted({code for case in cases for code in case.codes})
    return lambda new: vectorizer.transform(case.text for case in new), codes


def fit_svm(cases: list[Case]) -> Ranker:
    from sklearn.svm import LinearSVC

    encode, codes = _tf_idf(cases)
    features = encode(cases)
    machines = [LinearSVC(random_state=0).fit(features, [code in case.codes for case in cases]) for code in codes]
    weights = np.vstack([machine.coef_ for machine in machines]).T
    intercepts = np.concatenate([machine.intercept_ for machine in machines])

    def rank(new: list[Case]) -> list[list[tuple[str, float]]]:
        scores = 1 / (1 + np.exp(-(encode(new) @ weights + intercepts)))
        return [[(codes[label], row[label]) for label in np.argsort(-row)[:DEPTH]] for row in scores]

    return rank


def fit_napkinxc(cases: list[Case], folder: str) -> Ranker:
    from napkinxc.models import PLT
    from scipy.sparse import csr_matrix

    encode, codes = _tf_idf(cases)
    # As a matrix: given lists, napkinXC can ask for more memory than there is.
    labels = csr_matrix([[code in case.codes for code in codes] for case in cases], dtype=np.float32)
    tree = PLT(folder, seed=0)
    tree.fit(encode(cases), labels)
    return lambda new: [
        [(codes[label], probability) for label, probability in row]
        for row in tree.predict_proba(encode(new), top_k=DEPTH)
    ]


def compare(name: str, sweeps: int, n_charts: int | None, folder: str) -> None:
    system, training, dev = real_corpus(name)
    fitters: dict[str, Callable[[list[Case]], Ranker]] = {
        f"--method {method}": partial(fit_ours, system=system, settings=TrainingSettings(method=method, sweeps=sweeps))
        for method in ("full", "hslda")
    }
    if peer("sklearn"):
        fitters["TF-IDF linear SVM"] = fit_svm
        if peer("napkinxc"):
            fitters["napkinXC"] = partial(fit_napkinxc, folder=folder)
    dev = dev[:n_charts]
    print(f"\n{name:20}    MAP    P@8  best F1  train s  ms a chart")
    for title, fit in fitters.items():
        started = time.perf_counter()
        rank = fit(training[:n_charts])
        trained = time.perf_counter()
        rankings = rank([case.with_codes(()) for case in dev])
        each = (time.perf_counter() - trained) / len(dev)
        figures = ranking_figures([set(case.codes) for case in dev], rankings)
        print(f"{title:20}{figures['map']:7.3f}{figures['p_at_8']:7.3f}{figures['best_f1']:9.3f}", end="")
        print(f"{trained - started:9.1f}{each * 1e3:12.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=REAL_CORPORA, action="append", help="default: all")
    parser.add_argument("--sweeps", type=int, default=TrainingSettings().sweeps)
    parser.add_argument("--charts", type=int, help="use only the first so many")
    options = parser.parse_args()
    for name in options.corpus or REAL_CORPORA:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, options.sweeps, options.charts, folder)


if __name__ == "__main__":
    main()
