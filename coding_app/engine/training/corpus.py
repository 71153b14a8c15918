"""Training charts as arrays, in a workspace that any worker can read."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding_app.common.errors import InputError
from coding_app.common.paths import replacing
from coding_app.encounter import Case
from coding_app.engine.archive import read_archive, write_archive
from coding_app.engine.models import chart_keys
from coding_app.engine.reading import Vocabulary
from coding_app.engine.settings import TrainingSettings
from coding_app.terminology import CodeSystem

FOLDS = 5
ARRAYS, TEXTS = "corpus.zip", "charts.jsonl"
LISTED = 8


@dataclass
class TrainingCorpus:
    system: CodeSystem
    settings: TrainingSettings
    vocabulary: list[str]
    words: NDArray[np.int32]
    word_ends: NDArray[np.int64]
    labels: NDArray[np.int32]
    label_ends: NDArray[np.int64]
    folds: NDArray[np.int8]
    fold_count: int  # 0 when there is nothing to fit out of fold, or too little to do it with.
    chart_folds: dict[str, int]

    def documents(self) -> list[NDArray[np.int32]]:
        return np.split(self.words, self.word_ends[:-1])

    def label_lists(self) -> list[NDArray[np.int32]]:
        return np.split(self.labels, self.label_ends[:-1])


def read_corpus(workspace: Path) -> TrainingCorpus:
    return read_archive(TrainingCorpus, workspace / ARRAYS)


def read_cases(workspace: Path) -> Iterator[Case]:
    with (workspace / TEXTS).open("rb") as lines:
        for line in lines:
            yield Case.of(**json.loads(line))


def write_corpus(
    cases: Iterable[Case], system: CodeSystem, settings: TrainingSettings, workspace: Path, warn: Callable[[str], None]
) -> TrainingCorpus:
    """Texts are streamed through the workspace, so a large corpus is never in memory as text."""
    workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    labels, keys, patients = [], [], []
    with replacing(workspace / TEXTS) as stream:
        for case in _usable(cases, system, warn):
            stream.write(json.dumps(_as_row(case)).encode() + b"\n")
            labels.append(np.array([system.index[code] for code in case.codes], dtype=np.int32))
            keys.append(chart_keys(case))
            patients.append(case.stay.patient_id)
    vocabulary, documents = Vocabulary.build(case.text for case in read_cases(workspace))
    if not any(map(len, labels)):
        raise InputError(f"There is nothing to learn from: no chart has a code of {system.label}.")
    if not any(map(len, documents)):
        raise InputError("There is nothing to learn from: the charts have no words in common.")
    folds = _deal([text_key for text_key, _ in keys], patients)
    is_usable = np.array([len(words) > 0 and len(nodes) > 0 for words, nodes in zip(documents, labels, strict=True)])
    fold_count = int(folds.max()) + 1
    corpus = TrainingCorpus(
        system=system,
        settings=settings,
        vocabulary=vocabulary.words,
        words=np.concatenate(documents),
        word_ends=np.cumsum([len(words) for words in documents]),
        labels=np.concatenate(labels),
        label_ends=np.cumsum([len(nodes) for nodes in labels]),
        folds=folds,
        fold_count=fold_count if settings.uses_signals and len(set(folds[is_usable])) > 1 else 0,
        chart_folds={key: fold for pair, fold in zip(keys, folds.tolist(), strict=True) for key in pair},
    )
    write_archive(corpus, workspace / ARRAYS)
    return corpus


def _as_row(case: Case) -> dict[str, Any]:
    """What training reads of a chart, as the arguments of `Case.of`."""
    stay = case.stay
    return {"id": case.id, "text": case.text, "codes": case.codes, "age": stay.age, "sex": stay.sex}


def _usable(cases: Iterable[Case], system: CodeSystem, warn: Callable[[str], None]) -> Iterator[Case]:
    """The charts with the codes that can be learned. On a custom tree a chart may rightly have none."""
    unknown: Counter[str] = Counter()
    uncoded = 0
    for case in cases:
        codes = dict.fromkeys(map(system.normalise, case.codes))
        unknown.update(code for code in codes if not system.is_assignable(code))
        known = tuple(filter(system.is_assignable, codes))
        if known or system.scheme.has_free_labels:
            yield case.with_codes(known)
        else:
            uncoded += 1
    if unknown:
        examples = ", ".join(code for code, _ in unknown.most_common(LISTED))
        if len(unknown) > LISTED:
            examples += ", …"
        warn(f"{unknown.total():,} code assignments are not in {system.label} and are not learned: {examples}")
    if uncoded:
        warn(f"{uncoded:,} charts have no code of {system.label} and are left out.")


def _deal(text_keys: list[str], patients: list[str]) -> NDArray[np.int8]:
    """Deal charts into folds, keeping together those of one patient and those with one text."""
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while leaders.setdefault(name, name) != name:
            name = leaders[name]
        return name

    for key, patient in zip(text_keys, patients, strict=True):
        if patient:
            leaders[leader(key)] = leader(f"patient {patient}")
    groups = [leader(key) for key in text_keys]
    shuffled = sorted(set(groups), key=lambda group: hashlib.sha256(group.encode(errors="replace")).digest())
    folds = {group: place % FOLDS for place, group in enumerate(shuffled)}
    return np.array([folds[group] for group in groups], dtype=np.int8)
