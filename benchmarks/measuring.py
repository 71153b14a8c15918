"""What the model's benchmarks share: timing sweeps and commands, and the public corpora."""

import importlib
import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import sampler
from benchmarks.corpus import N_TOPICS, N_WORDS, SyntheticCorpus
from coding_app.encounter import Case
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


Contender = Callable[[Callable[[], None]], object]  # Runs a chain, and calls its argument after each sweep.


def our_chain(corpus: SyntheticCorpus, n_sweeps: int, **options: Any) -> Contender:
    estimator = sampler.HSLDA(corpus.system.parents, n_topics=N_TOPICS, n_sweeps=n_sweeps, random_state=0, **options)
    return lambda lap: estimator.fit(corpus.documents, corpus.labels, n_words=N_WORDS, progress=lambda *_: lap())


def time_in_turns(contenders: Sequence[Contender], turn: int) -> list[float]:
    """Each one's mean seconds a sweep over the second half of its chain. The chains must be equally long.

    They take turns of a few sweeps, so that a change in the machine's speed falls on all alike.
    """
    may_go = [threading.Semaphore(not number) for number in range(len(contenders))]
    times: list[list[float]] = [[] for _ in contenders]

    def run(number: int) -> None:
        pass_on, started = may_go[(number + 1) % len(contenders)].release, 0.0

        def lap() -> None:
            nonlocal started
            times[number].append(time.perf_counter() - started)
            if len(times[number]) % turn == 0:
                pass_on()
                may_go[number].acquire()
            started = time.perf_counter()

        may_go[number].acquire()
        try:
            contenders[number](lap)
        finally:
            pass_on(10_000)  # The next never waits again, even if this one has failed.

    with ThreadPoolExecutor(len(contenders)) as pool:
        list(pool.map(run, range(len(contenders))))
    return [statistics.fmean(laps[len(laps) // 2 :]) for laps in times]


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
        list(read_files([path], system, warn=lambda _: None)) for path in (folder / "train.jsonl", folder / "dev.jsonl")
    )
    return system, train, dev
