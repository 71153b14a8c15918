"""Accuracy on CodiEsp, trained on train.jsonl and scored on dev.jsonl, with and without each signal."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measuring import real_corpus
from coding_app.engine.evaluation import evaluate
from coding_app.engine.models import load_model
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import SIGNALS
from coding_app.engine.training import assemble, prepare, run_unit, starter_path

ICD9, ICD10 = "codiesp-icd9", "codiesp-icd10"
LEFT_OUT = {
    "full": (),
    "without HSLDA": ("topics",),
    "without wording": ("wording", "meaning", "guidelines", "habits", "phrases"),
    "without the word model": ("words",),
}


def variant_figures(corpus: str, variant: str, workspace: Path) -> dict[str, float]:
    """The rankers are fitted afresh without the signal, so that the others can make up for it."""
    model = assemble(workspace, signals=[name for name in SIGNALS if name not in LEFT_OUT[variant]])
    return evaluate(Scorer(model), real_corpus(corpus)[2])


def full_method(pool: ProcessPoolExecutor, corpus: str, variants: tuple[str, ...]) -> None:
    system, cases, _ = real_corpus(corpus)
    with tempfile.TemporaryDirectory() as folder:
        units = prepare(cases, system, TrainingSettings(threads=1), Path(folder))
        list(pool.map(run_unit, [Path(folder)] * len(units), units))
        results = [pool.submit(variant_figures, corpus, variant, Path(folder)) for variant in variants]
        for variant, result in zip(variants, results, strict=True):
            print(f"{corpus}, {variant}: {result.result()}", flush=True)


def starter_figures(corpus: str) -> dict[str, float]:
    system, _, dev = real_corpus(corpus)
    return evaluate(Scorer(load_model(starter_path(system.name))), dev)


def main() -> None:
    parts = ("icd9", "icd10", "starter")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args().only
    with ProcessPoolExecutor() as pool:
        if "icd9" in chosen:
            full_method(pool, ICD9, tuple(LEFT_OUT))
        if "icd10" in chosen:
            full_method(pool, ICD10, ("full",))
        if "starter" in chosen:
            for corpus, figures in zip((ICD9, ICD10), pool.map(starter_figures, (ICD9, ICD10)), strict=True):
                print(f"{corpus}, starter: {figures}", flush=True)


if __name__ == "__main__":
    main()
