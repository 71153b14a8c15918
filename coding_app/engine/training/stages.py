"""Training in three stages, so that the middle one can be shared out among threads or machines.

`prepare` names the units of work; `run_unit` does one, and is safe to run twice; `assemble` makes the model.
"""

import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import sampler
from coding_app.encounter import Case
from coding_app.engine.archive import read_archive, read_header, write_archive
from coding_app.engine.models import FORMAT_VERSION, Model, signal_kinds, upgrade_fit
from coding_app.engine.parallel import Progress, run_side_by_side
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import SIGNALS, Fit, States, TrainingChart, available_signals, prepare_signals
from coding_app.engine.training.corpus import TrainingCorpus, read_corpus, write_corpus
from coding_app.engine.training.observing import learn_from_notes
from coding_app.terminology import CodeSystem
from sampler.threads import available_cores

FINAL = "final"
FOLD_SWEEPS = 0.5  # Of the final chain's. The folds are most of the work, and longer chains for them gain nothing.
FEW_TOKENS = 500_000  # On fewer, a model of topics alone is better for collapsed sampling, and threads gain little.
TOKENS_AT_ONCE = 40_000_000  # Each running unit holds the corpus, so a large one has fewer units on more threads.
UNITS_SHARE = 0.6  # Of the time, where notes are read afterwards.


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
    """Fit HSLDA, and signals that need no notes, to all the charts or all but one fold.

    `progress` may raise to cancel.
    """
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
        method=settings.sampler_method,
        inference="collapsed" if not settings.uses_signals and len(corpus.words) < FEW_TOKENS else "explicit",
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
    if settings.uses_signals:
        fit.states = _fit_on_words(corpus, list(map(TrainingChart, documents, labels)))
    write_archive(_Result(fit, estimator.trace_.tolist()), result, {"version": FORMAT_VERSION})
    checkpoint.unlink(missing_ok=True)


def _fit_on_words(corpus: TrainingCorpus, charts: list[TrainingChart]) -> States:
    states = States()
    for name, kind in SIGNALS.items():
        if kind.state_kind and not kind.learns_from_observations:
            signal = kind(corpus.system, kind.prepare(corpus.system))
            states[name] = signal.fit(charts, len(corpus.vocabulary))
    return states


def assemble(workspace: Path, progress: Progress | None = None, *, signals: Sequence[str] | None = None) -> Model:
    """The units' results as one model. With a shorter list of `signals`, it is an ablation."""
    model = _collect(workspace)
    if not model.settings.uses_signals:
        return model
    model.signals = prepare_signals(model.system, available_signals(SIGNALS if signals is None else signals))
    for fit in (model.fit, *model.folds):
        fit.states = States({name: state for name, state in fit.states.items() if name in model.signals})
    learn_from_notes(model, workspace, lambda fraction: progress and progress(fraction, None))
    return model


def _collect(workspace: Path) -> Model:
    corpus = read_corpus(workspace)
    final, *folds = (_read_result(workspace / f"{name}.zip") for name in _unit_names(corpus))
    return Model(
        system=corpus.system,
        vocabulary=corpus.vocabulary,
        settings=corpus.settings,
        fit=final.fit,
        trace=final.trace,
        folds=[fold.fit for fold in folds],
        chart_folds=corpus.chart_folds,
    )


def _read_result(path: Path) -> _Result:
    version = read_header(path).get("version", 1)
    return read_archive(
        _Result, path, signal_kinds(), lambda content: content | {"fit": upgrade_fit(content["fit"], version)}
    )


def train(
    cases: Iterable[Case],
    system: CodeSystem,
    settings: TrainingSettings,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda message: None,
) -> Model:
    """All three stages on this machine."""
    report = progress or (lambda fraction, log_likelihood: None)
    share = UNITS_SHARE if settings.uses_signals else 1.0
    cores = settings.threads or available_cores()
    with tempfile.TemporaryDirectory(prefix="hslda-coder-") as folder:
        corpus = write_corpus(cases, system, settings, Path(folder), warn)
        names = _unit_names(corpus)
        at_once = min(cores, len(names), max(1, TOKENS_AT_ONCE // len(corpus.words)))
        del corpus

        def run(name: str, advance: Progress) -> None:
            def step(fraction: float, log_likelihood: float | None) -> None:
                advance(fraction, log_likelihood if name == FINAL else None)

            run_unit(Path(folder), name, step, threads=cores // at_once if at_once > 1 else None)

        run_side_by_side(names, run, at_once, lambda done, log_likelihood: report(share * done, log_likelihood))
        return assemble(Path(folder), lambda fraction, _: report(share + (1 - share) * fraction, None))


def _unit_names(corpus: TrainingCorpus) -> list[str]:
    return [FINAL, *(f"fold-{fold + 1}" for fold in range(corpus.fold_count))]
