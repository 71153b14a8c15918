"""Fitting the ranker of the signal `meaning`: python -m coding_app.engine.training.meaning_ranker TRAIN.jsonl

It corrects the wording's log-odds, so fit it again after the wording's ranker. Like that one, it never sees which
code it is judging, and each code's strong matches count together for little more than one.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np

from coding_app.encounter import Case
from coding_app.engine.arrays import Columns, Integers
from coding_app.engine.boosting import Examples, fit_rankers
from coding_app.engine.reading import read_note
from coding_app.engine.signals import (
    MEANING_RANKER_FILE,
    Fit,
    MeaningSignal,
    Panel,
    WordingSignal,
    meaning_start,
    prepare_signals,
)
from coding_app.terminology import CodeSystem, load_code_system
from sampler import Posterior

# Each feature, and whether more of it may only raise (1) or only lower (-1) the probability.
DIRECTIONS = {
    "meaning_similarity": 1,
    "meaning_lead": 1,
    "meaning_category_lead": 1,
    "meaning_category": 1,
    "meaning_alone": 1,
    "meaning_mentions": 1,
    "meaning_words": 1,
    "meaning_unclaimed": 1,
    "meaning_unread": 1,
    "wording_logit": -1,  # The less the wording has found, the more there is to add.
    "title_coverage": 1,
    "title_missing": -1,
    "title_vagueness": 1,
    "is_subsumed": -1,
    "is_common": 1,
}
FOLDS = 4
STRONG_QUALITY, STRONG_SIMILARITY = 0.4, 0.75
REPEAT_DISCOUNT = 0.75


def fit_meaning_ranker(cases: Sequence[Case], system: CodeSystem) -> str:
    panel = Panel(system, prepare_signals(system, (WordingSignal.name, MeaningSignal.name)))
    no_topics = cast(Posterior, None)  # Neither signal reads them, and they are slow to fit.
    fit = Fit(no_topics, charts=0, code_counts=np.zeros(len(system), dtype=np.int32))
    charts = [_candidates(case, panel, fit) for case in cases]
    strong = np.concatenate([nodes[_is_strong(features)] for nodes, features in charts])
    code_weights = np.maximum(1, np.bincount(strong, minlength=len(system))) ** -REPEAT_DISCOUNT
    random = np.random.default_rng(0)
    parts = []
    for number, (case, (nodes, features)) in enumerate(zip(cases, charts, strict=True)):
        is_true = np.isin(nodes, [system.index[code] for code in case.codes if code in system])
        seen = {name: features[name] for name in DIRECTIONS}
        part = Examples.of(seen, meaning_start(features), is_true, np.ones(len(nodes)), number % FOLDS, random)
        part.weight = np.where(_is_strong(features), code_weights[nodes], 1)
        parts.append(part)
    return fit_rankers(
        Examples.joined(parts),
        FOLDS,
        most_rounds=300,
        seed=0,
        learning_rate=0.08,
        num_leaves=8,
        lambda_l2=10,
        feature_fraction=0.7,
        monotone_constraints=list(DIRECTIONS.values()),
    )[0]


def _candidates(case: Case, panel: Panel, fit: Fit) -> tuple[Integers, Columns]:
    chart = panel.observe(read_note(case.text), np.zeros(0, dtype=np.int32), case.stay)
    opinions = panel.read(fit, chart).values()
    nodes = np.unique(np.concatenate([opinion.proposals() for opinion in opinions]))
    features: Columns = {}
    for opinion in opinions:
        features |= opinion.features(nodes)
    rows = features["is_denied"] == 0
    return nodes[rows], {name: features[name][rows] for name in (*DIRECTIONS, "quality")}


def _is_strong(features: Columns) -> np.ndarray:
    return (features["quality"] > STRONG_QUALITY) | (features["meaning_similarity"] > STRONG_SIMILARITY)


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        coded = [Case.of(row["id"], row["text"], tuple(row["codes"])) for row in map(json.loads, lines)]
    ranker = fit_meaning_ranker(coded, load_code_system("icd9cm"))
    Path(str(MEANING_RANKER_FILE)).write_text(ranker, encoding="utf-8")
