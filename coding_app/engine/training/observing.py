"""The part of training that reads the notes: it fits the signals that learn from them, and then the rankers."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from coding_app.engine.models import Model
from coding_app.engine.ranking import count_code_pairs
from coding_app.engine.reading import read_note
from coding_app.engine.signals import Fit, Panel, Signal, TrainingChart
from coding_app.engine.training.corpus import read_cases, read_corpus
from coding_app.engine.training.learning import LabelledChart, RankerTrainer, Report, stage_of
from sampler.threads import available_cores

# Signals and rankers learn from the notes of at most so many charts, which bounds time and memory.
OBSERVED_CHARTS, RANKER_CHARTS = 5000, 2000


def learn_from_notes(model: Model, workspace: Path, report: Report) -> None:
    panel = Panel(model.system, model.signals)
    learners = [signal for signal in panel.signals if signal.learns_from_observations]
    threads = model.settings.threads or available_cores()
    sample = _observe_sample(panel, learners, workspace, stage_of(report, 0, 0.35))
    _fit_signals(model, learners, sample, threads)
    del sample[RANKER_CHARTS:]
    if model.folds:
        RankerTrainer(model, panel, threads).train(sample, stage_of(report, 0.4, 1))


def _observe_sample(panel: Panel, learners: list[Signal], workspace: Path, report: Report) -> list[LabelledChart]:
    """In random order. Past those that the rankers need, a chart keeps only what the learners saw in it."""
    corpus = read_corpus(workspace)
    documents, labels = corpus.documents(), corpus.label_lists()
    chosen = np.random.default_rng(corpus.settings.seed).permutation(len(documents))[:OBSERVED_CHARTS].tolist()
    rank = {number: place for place, number in enumerate(chosen)}

    observed = {}
    for number, case in enumerate(read_cases(workspace)):
        if number not in rank:
            continue
        words = documents[number].copy()  # A view would keep the whole corpus in memory.
        chart = panel.observe(read_note(case.text), words, case.stay)
        if rank[number] >= RANKER_CHARTS:
            chart.observations = {signal.name: chart.observations[signal.name] for signal in learners}
        observed[number] = LabelledChart(chart, labels[number], int(corpus.folds[number]))
        report(number / len(documents))
    return [observed[number] for number in chosen]


def _fit_signals(model: Model, learners: list[Signal], sample: list[LabelledChart], threads: int) -> None:
    """The model's own fit learns from the whole sample, and each fold's from the other folds."""

    def learn(fit: Fit, held_out: int | None) -> None:
        known = [each for each in sample if each.fold != held_out]
        if not known:
            return
        fit.code_pairs = count_code_pairs([each.labels for each in known], len(model.system))
        for signal in learners:
            charts = [
                TrainingChart(each.chart.words, each.labels, each.chart.observations[signal.name]) for each in known
            ]
            fit.states[signal.name] = signal.fit(charts, len(model.vocabulary))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(learn, [model.fit, *model.folds], [None, *range(len(model.folds))]))
