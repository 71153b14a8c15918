"""Fitting the starter's ranker: python -m coding_app.engine.training.wording_ranker TRAIN.jsonl

It sees how well a wording matches and never which code it is. Each code's strong matches count together for
little more than one, so that it cannot learn the corpus's favourite codes from the shape of their wording.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coding_app.encounter import Case
from coding_app.engine.boosting import Examples, fit_rankers
from coding_app.engine.reading import read_note
from coding_app.engine.signals import (
    RANKER_FILE,
    ObservedChart,
    WordingResources,
    WordingSignal,
    build_lexicon,
    lexicon_for,
)
from coding_app.terminology import CodeSystem, load_code_system

# Each feature, and whether more of it may only raise (1) or only lower (-1) the probability.
DIRECTIONS = {
    "quality": 1,
    "fit": 1,
    "coverage": 1,
    "note_coverage": 1,
    "weight": 1,
    "missing_weight": -1,
    "source_doubt": -1,
    "is_indexed": 0,
    "terms": 0,
    "is_common": 1,
    "closeness": 1,
    "is_part": -1,
    "is_residual": -1,
    "rivals": -1,
    "gap": -1,
    "breaks": -1,
    "is_subsumed": -1,
    "is_borrowing": -1,
    "claim_margin": 1,
    "fit_margin": 1,
    "word_before": -1,
    "word_after": -1,
    "whole_mentions": 1,
    "total_quality": 1,
    "title_coverage": 1,
    "title_missing": -1,
    "title_vagueness": 1,
    "category_margin": 1,
    "category_ties": -1,
    "place_margin": 1,
    "place_ties": -1,
}
FOLDS = 4


def fit_wording_ranker(cases: Sequence[Case], system: CodeSystem) -> str:
    """One ranker serves with the Index and without it, so each chart is read each way."""
    lexicons = (lexicon_for(system), build_lexicon(system, with_index=False))
    signals = [WordingSignal(system, WordingResources(lexicon, ranker="")) for lexicon in lexicons]
    no_words = ObservedChart(np.zeros(0, dtype=np.int32))
    wordings = [signal.observe(read_note(case.text), no_words).worded for case in cases for signal in signals]
    cases = [case for case in cases for _ in signals]
    strong = np.concatenate([wording.nodes[wording.features["quality"] > 0.4] for wording in wordings])
    code_weights = np.maximum(1, np.bincount(strong, minlength=len(system))) ** -0.75
    random = np.random.default_rng(0)
    parts = []
    for number, (case, wording) in enumerate(zip(cases, wordings, strict=True)):
        # Denied mentions are left to the guidelines, since a corpus may code them and a hospital does not.
        rows = system.leaves[wording.nodes] & (wording.features["is_denied"] == 0)
        features, nodes = {name: wording.features[name][rows] for name in DIRECTIONS}, wording.nodes[rows]
        is_true = np.isin(nodes, [system.index[code] for code in case.codes if code in system])
        part = Examples.of(
            features, np.zeros(len(nodes)), is_true, np.ones(len(nodes)), number // len(signals) % FOLDS, random
        )
        part.weight = np.where(features["quality"] > 0.4, code_weights[nodes], 1)
        parts.append(part)
    return fit_rankers(
        Examples.joined(parts),
        FOLDS,
        most_rounds=250,
        seed=0,
        learning_rate=0.1,
        num_leaves=8,
        lambda_l2=10,
        monotone_constraints=list(DIRECTIONS.values()),
    )[0]


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        charts = [Case.of(row["id"], row["text"], tuple(row["codes"])) for row in map(json.loads, lines)]
    ranker = fit_wording_ranker(charts, load_code_system("icd9cm"))
    Path(str(RANKER_FILE)).write_text(ranker, encoding="utf-8")
