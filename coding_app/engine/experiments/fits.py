"""The experiments of the HSLDA paper, on any corpus and tree.

Like training, they run in stages: `prepare` names the fits; `run_fit` does one, on any worker that can read the
workspace, and is safe to run twice; `collect` reads the points back.
"""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sampler
from coding_app.common.errors import InputError
from coding_app.common.paths import replacing
from coding_app.encounter import Case
from coding_app.engine.archive import read_archive, write_archive
from coding_app.engine.parallel import run_side_by_side
from coding_app.engine.reading import Vocabulary
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training import TrainingCorpus, write_corpus
from coding_app.terminology import CodeSystem
from sampler.threads import available_cores

METHODS = {"hslda": "HSLDA", "slda": "sLDA", "lda-regression": "LDA then regression"}
LOWEST_MU, HIGHEST_MU, MU_STEP = -3.0, 1.0, 0.2
FIGURE_3_MU = -1.0
THRESHOLDS = [step / 2 for step in range(-16, 13)]
DATA = "data.zip"


@dataclass(frozen=True, order=True)
class Point:
    """One row of roc.csv."""

    figure: int
    method: str
    absent_labels: str
    mu: float
    threshold: float
    tpr: float
    fpr: float


@dataclass
class _Data:
    train: TrainingCorpus
    test_words: NDArray[np.int32]
    test_ends: NDArray[np.int64]
    test_labels: list[list[int]]


def prepare(
    train: Iterable[Case],
    test: Iterable[Case],
    system: CodeSystem,
    settings: TrainingSettings,
    workspace: Path,
    mu_step: float = MU_STEP,
    warn: Callable[[str], None] = lambda message: None,
) -> list[str]:
    """The fits' names, figure 3's first. A name holds a fingerprint, so other data or settings never share one."""
    if not 0.01 <= mu_step <= HIGHEST_MU - LOWEST_MU:
        raise InputError(f"The step of mu must be from 0.01 to {HIGHEST_MU - LOWEST_MU:g}.")
    with tempfile.TemporaryDirectory(prefix="hslda-coder-") as folder:
        corpus = write_corpus(train, system, replace(settings, method="hslda", threads=None), Path(folder), warn)
    vocabulary, documents, labels, n_unknown = Vocabulary(corpus.vocabulary), [], [], 0
    for case in test:
        codes = set(map(system.normalise, case.codes))
        documents.append(vocabulary.encode(case.text))
        labels.append(sorted(system.index[code] for code in codes if system.is_assignable(code)))
        n_unknown += len(codes) - len(labels[-1])
    if n_unknown:
        warn(f"{n_unknown:,} code assignments of the test charts are not in {system.label} and are not counted.")
    if not any(labels):
        raise InputError(f"No test chart has a code of {system.label}, so there is nothing to measure.")
    if not any(len(negative) for _, negative in gold_standard(system.parents, corpus.labels, labels)):
        raise InputError("Every test chart has every code, so there is no false positive rate to measure.")

    words, ends = np.concatenate(documents), np.cumsum([len(words) for words in documents])
    digest = hashlib.blake2b(repr((corpus.settings, labels)).encode(), digest_size=6)
    for array in (system.parents, corpus.words, corpus.word_ends, corpus.labels, corpus.label_ends, words, ends):
        digest.update(array.tobytes())
    (workspace / digest.hexdigest()).mkdir(mode=0o700, parents=True, exist_ok=True)
    write_archive(_Data(corpus, words, ends, labels), workspace / digest.hexdigest() / DATA)
    mus = np.arange(LOWEST_MU, HIGHEST_MU + 1e-9, mu_step).round(2) + 0.0  # Adding zero turns -0.0 into 0.0.
    return [f"{digest.hexdigest()}/{method}@{mu}" for mu in dict.fromkeys([FIGURE_3_MU, *mus]) for method in METHODS]


def run_fit(workspace: Path, name: str, progress: Callable[[float], object] = lambda fraction: None) -> None:
    """Fit one model at one µ, and save its points. `progress` may raise to stop; the next call resumes."""
    result, checkpoint = workspace / f"{name}.json", workspace / f"{name}.checkpoint"
    if result.exists():
        return
    data = read_archive(_Data, result.with_name(DATA))
    corpus, settings = data.train, data.train.settings
    method, mu = Path(name).name.split("@")
    estimator = sampler.HSLDA(
        corpus.system.parents,
        method=method,
        mu=float(mu),
        n_topics=settings.topics,
        n_sweeps=settings.sweeps,
        sigma=settings.sigma,
        absent_labels=settings.absent_labels,
        random_state=settings.seed,
        n_threads=1,
    ).fit(
        corpus.documents(),
        corpus.label_lists(),
        n_words=len(corpus.vocabulary),
        progress=lambda done, sweeps, _: progress(done / sweeps),
        checkpoint=checkpoint,
    )
    mixes = estimator.transform(np.split(data.test_words, data.test_ends[:-1]))
    gold = gold_standard(corpus.system.parents, corpus.labels, data.test_labels)
    points = []
    for figure, threshold in [(2, 0.0), *((3, threshold) for threshold in THRESHOLDS if float(mu) == FIGURE_3_MU)]:
        progress(1.0)
        rates = mean_rates((estimator.posterior_.label_proba(mix, threshold) for mix in mixes), gold)
        points.append(Point(figure, method, settings.absent_labels, float(mu), threshold, *rates))
    with replacing(result) as stream:
        stream.write(json.dumps([asdict(point) for point in points]).encode())
    checkpoint.unlink(missing_ok=True)


def collect(workspace: Path, names: Iterable[str]) -> list[Point]:
    return sorted(Point(**point) for name in names for point in json.loads((workspace / f"{name}.json").read_bytes()))


def run_fits(
    workspace: Path,
    names: list[str],
    *,
    threads: int | None = None,
    progress: Callable[[float], object] = lambda fraction: None,
) -> None:
    """Run the prepared fits on local threads. Only their points are left on disk."""
    run_side_by_side(
        names,
        lambda name, advance: run_fit(workspace, name, lambda fraction: advance(fraction, None)),
        threads or available_cores(),
        lambda fraction, _: progress(fraction),
    )
    (workspace / names[0]).with_name(DATA).unlink(missing_ok=True)


def gold_standard(
    parents: NDArray[np.int32], training_labels: NDArray[np.int32], test_labels: list[list[int]]
) -> list[tuple[list[int], NDArray[np.int32]]]:
    """Each test chart's positives, its own codes, and its negatives: the corpus's other codes, but for ancestors."""
    occurring = np.union1d(training_labels, [node for nodes in test_labels for node in nodes]).astype(np.int32)
    gold = []
    for nodes in test_labels:
        on_a_path = []
        for node in nodes:
            while node >= 0:
                on_a_path.append(node)
                node = int(parents[node])
        gold.append((nodes, np.setdiff1d(occurring, on_a_path)))
    return gold


def mean_rates(
    probabilities: Iterable[np.ndarray], gold: Sequence[tuple[list[int], NDArray[np.int32]]]
) -> tuple[float, float]:
    """The true and false positive rates: the mean probability of all positives, and of all negatives."""
    sums, counts = np.zeros(2), np.zeros(2)
    for row, (positive, negative) in zip(probabilities, gold, strict=True):
        sums += row[positive].sum(), row[negative].sum()
        counts += len(positive), len(negative)
    true_rate, false_rate = (sums / counts).tolist()
    return true_rate, false_rate
