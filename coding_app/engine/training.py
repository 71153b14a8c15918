"""Training in three stages, so that the middle one can be shared out among threads or machines.

`prepare` names the units of work; `run_unit` does one, and is safe to run twice; `assemble` makes the model.
"""

import os
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock
from typing import Any

import numpy as np

import sampler
from coding_app.engine.archive import read_archive, write_archive
from coding_app.engine.corpus import Corpus, read_cases, read_corpus, write_corpus
from coding_app.engine.model import Fit, Model
from coding_app.engine.ranking.candidates import CandidateFinder
from coding_app.engine.ranking.learning import Lesson, learn_rankers
from coding_app.engine.ranking.observation import Observer
from coding_app.engine.ranking.word_model import fit_word_model
from coding_app.engine.reading.note import read_note
from coding_app.engine.results import Case
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.starter import wording_ranker
from coding_app.engine.wording.building import lexicon_for
from coding_app.engine.wording.lexicon import Lexicon
from coding_app.terminology import CodeSystem

Progress = Callable[[float, float | None], object]  # The fraction done, and the log-likelihood if there is one.
MapUnits = Callable[[Callable[[str], None], list[str]], Iterable[Any]]

FINAL = "final"
FEW_TOKENS = 500_000  # On fewer, a model of topics alone is better for collapsed sampling, and threads gain little.
LESSON_CHARTS = 5000  # Habits are counted on at most this many charts, which bounds time and memory.
_ONE_GRAM_MATRIX = Lock()  # It can take 400 MB, and BLAS has threads of its own.


@dataclass
class _Result:
    fit: Fit
    trace: list[float]


def prepare(
    cases: Iterable[Case],
    system: CodeSystem,
    settings: TrainingSettings,
    workspace: Path,
    warn: Callable[[str], None] = lambda message: None,
) -> list[str]:
    """The workspace holds patient data from here on, and is the caller's to remove."""
    return _unit_names(write_corpus(cases, system, settings, workspace, warn))


def run_unit(workspace: Path, name: str, progress: Progress | None = None, *, threads: int | None = None) -> None:
    """Fit HSLDA and the word model to all the charts, or to all but one fold. `progress` may raise to cancel."""
    result, checkpoint = workspace / f"{name}.zip", workspace / f"{name}.checkpoint"
    if result.exists():
        return
    corpus = read_corpus(workspace)
    settings, number = corpus.settings, _unit_names(corpus).index(name)
    included = corpus.folds != number - 1
    documents = [words for words, keep in zip(corpus.documents(), included, strict=True) if keep]
    labels = [nodes for nodes, keep in zip(corpus.label_lists(), included, strict=True) if keep]
    estimator = sampler.HSLDA(
        corpus.system.parents,
        n_topics=settings.topics,
        n_sweeps=settings.sweeps,
        mu=settings.mu,
        sigma=settings.sigma,
        absent_labels=settings.absent_labels,
        method="hslda" if settings.method == "full" else settings.method,
        inference="collapsed" if settings.method != "full" and len(corpus.words) < FEW_TOKENS else "explicit",
        n_threads=threads or settings.threads,
        random_state=settings.seed + number,
    ).fit(
        documents,
        labels,
        n_words=len(corpus.vocabulary),
        progress=lambda done, sweeps, log_likelihood: progress and progress(done / sweeps, log_likelihood),
        checkpoint=checkpoint,
    )
    counts = np.bincount(np.concatenate(labels), minlength=len(corpus.system)).astype(np.int32)
    fit = Fit(estimator.posterior_, len(documents), counts)
    if settings.method == "full":
        with _ONE_GRAM_MATRIX:
            fit.words = fit_word_model(documents, labels, len(corpus.vocabulary))
    write_archive(_Result(fit, estimator.trace_.tolist()), result)
    checkpoint.unlink(missing_ok=True)


def assemble(workspace: Path, progress: Progress | None = None) -> Model:
    model = collect(workspace)
    if model.lexicon:
        teach(model, model.lexicon, workspace, lambda fraction: progress and progress(fraction, None))
    return model


def collect(workspace: Path) -> Model:
    """The units' results as one model, which has no habits or rankers yet."""
    corpus = read_corpus(workspace)
    final, *folds = (read_archive(_Result, workspace / f"{name}.zip") for name in _unit_names(corpus))
    model = Model(corpus.system, corpus.vocabulary, corpus.settings, final.fit, final.trace)
    model.folds, model.chart_folds = [fold.fit for fold in folds], corpus.chart_folds
    if corpus.settings.method == "full":
        model.lexicon, model.wording_ranker = lexicon_for(corpus.system), wording_ranker()
    return model


def teach(model: Model, lexicon: Lexicon, workspace: Path, report: Callable[[float], object]) -> None:
    """Read the training charts, and learn from them how far to trust each signal."""
    corpus = read_corpus(workspace)
    observer = Observer(corpus.system, lexicon)
    documents, labels = corpus.documents(), corpus.label_lists()
    chosen = np.random.default_rng(corpus.settings.seed).permutation(len(documents))[:LESSON_CHARTS].tolist()
    lessons: dict[int, Lesson | None] = dict.fromkeys(chosen)
    for number, case in enumerate(read_cases(workspace)):
        if number in lessons:
            seen = observer.observe(case, read_note(case.text))
            lessons[number] = Lesson(seen, documents[number], labels[number], int(corpus.folds[number]))
            report(0.3 * number / len(documents))
    finder = CandidateFinder(observer, model.wording_ranker)
    learn_rankers(model, finder, list(filter(None, lessons.values())), lambda done: report(0.3 + 0.7 * done))


def train(
    cases: Iterable[Case],
    system: CodeSystem,
    settings: TrainingSettings,
    map_units: MapUnits | None = None,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda message: None,
) -> Model:
    """All three stages on this machine. Units go through `map_units`, or else through local threads."""
    report = progress or (lambda fraction, log_likelihood: None)
    share = 0.6 if settings.method == "full" else 1.0
    cores = settings.threads or os.cpu_count() or 1
    stopping = Event()
    with tempfile.TemporaryDirectory(prefix="hslda-coder-") as folder:
        done = dict.fromkeys(prepare(cases, system, settings, Path(folder), warn), 0.0)
        at_once = min(cores, len(done))

        def run(name: str) -> None:
            def advance(fraction: float, log_likelihood: float | None) -> None:
                if stopping.is_set():
                    raise InterruptedError
                done[name] = fraction
                report(share * sum(done.values()) / len(done), log_likelihood if name == FINAL else None)

            run_unit(Path(folder), name, advance, threads=max(1, cores // at_once) if at_once > 1 else None)

        with ThreadPoolExecutor(at_once) as pool:
            try:
                list((map_units or pool.map)(run, list(done)))
            finally:
                stopping.set()  # After Ctrl-C or a failure, the other units end at their next sweep.
        return assemble(Path(folder), lambda fraction, _: report(share + (1 - share) * fraction, None))


def _unit_names(corpus: Corpus) -> list[str]:
    return [FINAL, *(f"fold-{fold + 1}" for fold in range(corpus.fold_count))]
