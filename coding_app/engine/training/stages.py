"""Training in three stages, so that the middle one can be shared out among threads or machines.

`prepare` names the units of work; `run_unit` does one, and is safe to run twice; `assemble` makes the model.
"""

import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np

import sampler
from coding_app.engine.archive import read_archive, write_archive
from coding_app.engine.models.model import Fit, Model
from coding_app.engine.parallel import Progress, run_side_by_side
from coding_app.engine.ranking.candidates import CandidateFinder
from coding_app.engine.reading.note import read_note
from coding_app.engine.results import Case
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals.habits import Sighting
from coding_app.engine.signals.wording.building import lexicon_for
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.observation import Observer
from coding_app.engine.signals.words import fit_word_model
from coding_app.engine.training.corpus import Corpus, read_cases, read_corpus, write_corpus
from coding_app.engine.training.learning import Lesson, learn_habits, learn_rankers
from coding_app.engine.training.starter import wording_ranker
from coding_app.terminology import CodeSystem
from sampler.threads import available_cores

FINAL = "final"
FOLD_SWEEPS = 0.5  # Of the final chain's. The folds are most of the work, and longer chains for them gain nothing.
FEW_TOKENS = 500_000  # On fewer, a model of topics alone is better for collapsed sampling, and threads gain little.
TOKENS_AT_ONCE = 40_000_000  # Each running unit holds the corpus, so a large one has fewer units on more threads.
# Habits and rankers are learned from at most so many charts, which bounds time and memory.
HABIT_CHARTS, RANKER_CHARTS = 5000, 2000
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
        n_sweeps=settings.sweeps if name == FINAL else math.ceil(FOLD_SWEEPS * settings.sweeps),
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
    chosen = np.random.default_rng(corpus.settings.seed).permutation(len(documents))[:HABIT_CHARTS].tolist()
    sightings: dict[int, Sighting] = {}
    lessons: dict[int, Lesson] = {}
    wanted, for_rankers = set(chosen), set(chosen[:RANKER_CHARTS])
    for number, case in enumerate(read_cases(workspace)):
        if number in wanted:
            seen = observer.observe(case, read_note(case.text))
            sightings[number] = Sighting.of(seen, labels[number])
            if number in for_rankers:
                lessons[number] = Lesson(seen, documents[number].copy(), labels[number], int(corpus.folds[number]))
            report(0.35 * number / len(documents))
    threads = corpus.settings.threads or available_cores()
    learn_habits(model, [sightings.pop(number) for number in chosen], corpus.folds[chosen], threads)
    del corpus, documents
    if model.folds:
        finder = CandidateFinder(observer, model.wording_ranker)
        in_order = [lessons[number] for number in chosen[:RANKER_CHARTS]]
        learn_rankers(model, finder, in_order, threads, lambda done: report(0.4 + 0.6 * done))


def train(
    cases: Iterable[Case],
    system: CodeSystem,
    settings: TrainingSettings,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda message: None,
) -> Model:
    """All three stages on this machine."""
    report = progress or (lambda fraction, log_likelihood: None)
    share = 0.6 if settings.method == "full" else 1.0
    cores = settings.threads or available_cores()
    with tempfile.TemporaryDirectory(prefix="hslda-coder-") as folder:
        names = prepare(cases, system, settings, Path(folder), warn)
        at_once = min(cores, len(names), max(1, TOKENS_AT_ONCE // len(read_corpus(Path(folder)).words)))

        def run(name: str, advance: Progress) -> None:
            def step(fraction: float, log_likelihood: float | None) -> None:
                advance(fraction, log_likelihood if name == FINAL else None)

            run_unit(Path(folder), name, step, threads=cores // at_once if at_once > 1 else None)

        run_side_by_side(names, run, at_once, lambda done, log_likelihood: report(share * done, log_likelihood))
        return assemble(Path(folder), lambda fraction, _: report(share + (1 - share) * fraction, None))


def _unit_names(corpus: Corpus) -> list[str]:
    return [FINAL, *(f"fold-{fold + 1}" for fold in range(corpus.fold_count))]
