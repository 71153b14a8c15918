"""What the model's benchmarks share: timing sweeps and commands, and the public corpora."""

import importlib
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import sampler
from benchmarks.corpus import N_TOPICS, N_WORDS, SyntheticCorpus
from coding_app.engine.results import Case
from coding_app.formats import read_files
from coding_app.terminology import CodeSystem, load_code_system, read_hierarchy

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
REAL_CORPORA = ("codiesp-icd9", "codiesp-icd10", "hallmarks")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float


def peak_gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def peer(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"{name} is not installed, so it is left out. It comes with the 'bench' extra.")
        return None


def time_sweeps(
    corpus: SyntheticCorpus, n_sweeps: int, between: Callable[[int], object] = lambda done: None, **options: Any
) -> tuple[float, float]:
    """The median seconds of a whole sweep in the chain's second half, by the clock and by the processor."""
    times, started = [], np.zeros(2)

    def lap(done: int, _total: int, _log_likelihood: float) -> None:
        times.append((time.perf_counter(), time.process_time()) - started)
        between(done)
        started[:] = time.perf_counter(), time.process_time()

    estimator = sampler.HSLDA(corpus.system.parents, n_topics=N_TOPICS, n_sweeps=n_sweeps, random_state=0, **options)
    estimator.fit(corpus.documents, corpus.labels, n_words=N_WORDS, progress=lap)
    seconds, cpu_seconds = np.median(times[n_sweeps // 2 :], axis=0).tolist()
    return seconds, cpu_seconds


def run_command(*arguments: object) -> Cost:
    """Run `hslda-coder` in a new process."""
    started = time.perf_counter()
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The command {arguments[0]} failed.")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_gigabytes(usage))


def real_corpus(name: str) -> tuple[CodeSystem, list[Case], list[Case]]:
    """The tree, the training charts and the dev charts. Ends the benchmark if the corpus is absent."""
    folder = DATA / name
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent.")
        raise SystemExit
    hierarchy = folder / "hierarchy.tsv"
    system = read_hierarchy(hierarchy) if hierarchy.exists() else load_code_system(f"{name.split('-')[1]}cm")
    train, dev = (
        [
            Case(record.id, record.text, tuple(record.codes))
            for record in read_files([path], system, warn=lambda _: None)
        ]
        for path in (folder / "train.jsonl", folder / "dev.jsonl")
    )
    return system, train, dev
