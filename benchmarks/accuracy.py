"""Accuracy on CodiEsp, trained on train.jsonl and scored on dev.jsonl; the ablation; and ideas for HSLDA."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measuring import real_corpus
from coding_app.engine.arrays import top
from coding_app.engine.evaluation.trials import DEPTH, evaluate, ranking_figures
from coding_app.engine.models.model import Model
from coding_app.engine.models.model_file import load_model
from coding_app.engine.reading.vocabulary import Vocabulary
from coding_app.engine.scoring.scorer import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import habits
from coding_app.engine.training import stages as training
from coding_app.engine.training.starter import starter_path
from sampler import HSLDA, Posterior

ICD9, ICD10 = "codiesp-icd9", "codiesp-icd10"
VARIANTS = ("full", "without HSLDA", "without wording", "without the word model")
RARE = 2


def variant_figures(corpus: str, variant: str, workspace: Path) -> dict[str, float]:
    """The rankers are fitted afresh without the signal, so that the others can make up for it."""
    model = training.collect(workspace)
    assert model.lexicon
    if variant == "without the word model":
        for fit in (model.fit, *model.folds):
            fit.words = None
    if variant == "without wording":
        blank = {name: np.zeros_like(getattr(model.lexicon, name)) for name in ("phrase_terms", "title_terms")}
        model.lexicon = replace(model.lexicon, **blank)
    if variant == "without HSLDA":
        _blind_topics(model)
    with mock.patch.object(habits, "PHRASES_PER_CODE", 0 if variant == "without wording" else habits.PHRASES_PER_CODE):
        training.teach(model, model.lexicon, workspace, lambda fraction: None)
    return evaluate(Scorer(model), real_corpus(corpus)[2])


def _blind_topics(model: Model) -> None:
    """With every topic alike, HSLDA says the same of every note: code frequency, which the ranker has anyway."""
    for fit in (model.fit, *model.folds):
        arrays = fit.posterior.to_arrays()
        weights = np.repeat(arrays["weights"] @ arrays["topic_shares"][:, None], len(arrays["topic_shares"]), axis=1)
        fit.posterior = Posterior.from_arrays(arrays | {"weights": weights})


def full_method(pool: ProcessPoolExecutor, corpus: str, variants: tuple[str, ...]) -> None:
    system, cases, _ = real_corpus(corpus)
    with tempfile.TemporaryDirectory() as folder:
        units = training.prepare(cases, system, TrainingSettings(threads=1), Path(folder))
        list(pool.map(training.run_unit, [Path(folder)] * len(units), units))
        results = [pool.submit(variant_figures, corpus, variant, Path(folder)) for variant in variants]
        for variant, result in zip(variants, results, strict=True):
            print(f"{corpus}, {variant}: {result.result()}", flush=True)


def starter_figures(corpus: str) -> dict[str, float]:
    system, _, dev = real_corpus(corpus)
    return evaluate(Scorer(load_model(starter_path(system.name))), dev)


def hslda_probabilities(idea: str, seed: int) -> np.ndarray:
    system, cases, dev = real_corpus(ICD9)
    vocabulary, documents = Vocabulary.build(case.text for case in cases)
    labels = [[system.index[code] for code in case.codes] for case in cases]
    if idea == "rare codes seeded with their titles":
        counts = np.bincount(np.concatenate(labels))
        rare = np.flatnonzero((counts > 0) & (counts <= RARE))
        documents += [vocabulary.encode(system.titles[node]) for node in rare]
        labels += [[node] for node in rare]
    estimator = HSLDA(
        system.parents, centre_on_parent=idea == "prior centred on the parent", n_threads=1, random_state=seed
    )
    estimator.fit(documents, labels, n_words=len(vocabulary))
    return estimator.posterior_.label_proba(estimator.transform([vocabulary.encode(case.text) for case in dev]))


def hslda_ideas(pool: ProcessPoolExecutor) -> None:
    system, _, dev = real_corpus(ICD9)
    chains = {
        "one chain": 1,
        "three chains averaged": 3,
        "prior centred on the parent": 1,
        "rare codes seeded with their titles": 1,
    }
    runs = {
        idea: [pool.submit(hslda_probabilities, idea, seed) for seed in range(count)] for idea, count in chains.items()
    }
    for idea, results in runs.items():
        rows = np.mean([result.result() for result in results], axis=0)
        ranked = [[(system.codes[node], row[node]) for node in top(row, DEPTH)] for row in rows]
        figures = ranking_figures([set(case.codes) for case in dev], ranked)
        print(
            f"{ICD9}, HSLDA alone, {idea}: { {name: round(value, 3) for name, value in figures.items()} }", flush=True
        )


def main() -> None:
    parts = ("icd9", "icd10", "starter", "ideas")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args().only
    with ProcessPoolExecutor() as pool:
        if "icd9" in chosen:
            full_method(pool, ICD9, VARIANTS)
        if "icd10" in chosen:
            full_method(pool, ICD10, VARIANTS[:1])
        if "starter" in chosen:
            for corpus, figures in zip((ICD9, ICD10), pool.map(starter_figures, (ICD9, ICD10)), strict=True):
                print(f"{corpus}, starter: {figures}", flush=True)
        if "ideas" in chosen:
            hslda_ideas(pool)


if __name__ == "__main__":
    main()
