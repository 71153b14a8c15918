"""Is a candidate model better than the active one? Both, and two baselines, on the same held-out charts."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from coding_app.encounter import Case
from coding_app.engine.evaluation.baselines import Ranking, code_counts, rank_by_frequency, rank_by_naive_bayes
from coding_app.engine.evaluation.metrics import (
    DEPTH,
    Estimate,
    curves,
    estimate,
    micro_f1,
    patient_weights,
    ranking_samples,
    taken_codes,
)
from coding_app.engine.evaluation.planting import (
    WIDEST,
    Doubt,
    Planted,
    doubts_of_ranking,
    doubts_of_scores,
    flag_precision,
    plant_mistakes,
    threshold_table,
)
from coding_app.engine.results import Scores, Thresholds
from coding_app.terminology import CodeSystem

FORMAT = 1  # Of the dictionary that `compare` returns, which is stored.
CANDIDATE, ACTIVE = "candidate", "active"
_BASELINES = {"naive_bayes": rank_by_naive_bayes, "frequency": rank_by_frequency}
_BANDS = ((50, "50 or more"), (10, "10 to 49"), (1, "1 to 9"), (0, "None"))
_BATCH = 20


class Scoring(Protocol):
    def score(self, cases: Sequence[Case], *, top: int, thresholds: Thresholds) -> list[Scores]: ...


@dataclass(frozen=True)
class _Answers:
    """One contender's suggestions for the charts without codes, and its flags on them with planted mistakes."""

    rankings: list[Ranking]
    flags: list[list[Doubt]]


def compare(
    models: Mapping[str, tuple[Scoring, Thresholds]],
    training: Sequence[Case],
    held_out: Sequence[Case],
    system: CodeSystem,
    progress: Callable[[float], None] = lambda fraction: None,
) -> dict[str, Any]:
    """The report's figures, as JSON values. `models` holds CANDIDATE and perhaps ACTIVE. Every chart needs a code.

    The baselines learn from `training`. The result holds counts, codes and figures, and nothing from any note.
    """
    frequencies = code_counts(training)
    planted = plant_mistakes(held_out, frequencies)
    uncoded = [case.with_codes(()) for case in held_out]
    miscoded = [each.case for each in planted]
    passes, scored = 2 * len(models) + 2, 0

    def score(scorer: Scoring, cases: Sequence[Case], thresholds: Thresholds) -> Iterator[Scores]:
        nonlocal scored
        for start in range(0, len(cases), _BATCH):
            progress(scored / (passes * len(held_out)))
            batch = scorer.score(cases[start : start + _BATCH], top=DEPTH, thresholds=thresholds)
            scored += len(batch)
            yield from batch

    answers = {}
    for name, (scorer, thresholds) in models.items():
        rankings = [
            [(each.code, each.probability or 0.0) for each in scores.suggestions]
            for scores in score(scorer, uncoded, thresholds)
        ]
        answers[name] = _Answers(rankings, list(map(doubts_of_scores, score(scorer, miscoded, thresholds))))
    scorer, thresholds = models[CANDIDATE]
    untouched, doubts = (list(map(doubts_of_scores, score(scorer, cases, WIDEST))) for cases in (held_out, miscoded))
    for name, rank in _BASELINES.items():
        rankings = rank(training, held_out, top=DEPTH)
        flags = [doubts_of_ranking(each, case, thresholds) for each, case in zip(rankings, miscoded, strict=True)]
        answers[name] = _Answers(rankings, flags)
    return {
        **_summarise(answers, held_out, planted, frequencies, system),
        "thresholds": threshold_table(untouched, planted, doubts),
    }


def verdict(differences: Mapping[str, Estimate | None]) -> str:
    """From the candidate's figures less the active model's: "better", "worse" or "unclear".

    MAP judges the order of suggestions and F1 their probabilities. Better takes a clear gain in MAP with no clear
    loss in F1; worse is a clear loss in either with no clear gain in MAP.
    """
    in_map, in_f1 = (
        (difference["low"] > 0) - (difference["high"] < 0) if difference else 0
        for difference in (differences.get("map"), differences.get("f1"))
    )
    if in_map > 0:
        return "better" if in_f1 >= 0 else "unclear"
    return "worse" if min(in_map, in_f1) < 0 else "unclear"


def _summarise(
    answers: dict[str, _Answers],
    held_out: Sequence[Case],
    planted: Sequence[Planted],
    frequencies: Counter[str],
    system: CodeSystem,
) -> dict[str, Any]:
    gold = [set(case.codes) for case in held_out]
    patients = [f"patient {case.stay.patient_id}" if case.stay.patient_id else f"chart {case.id}" for case in held_out]
    weights = patient_weights(patients)
    samples = {
        name: {
            **ranking_samples(weights, system, gold, each.rankings),
            "flag_precision": flag_precision(weights, planted, each.flags),
        }
        for name, each in answers.items()
    }
    differences = {
        figure: estimate(samples[CANDIDATE][figure] - active) for figure, active in samples.get(ACTIVE, {}).items()
    }
    taken = {name: taken_codes(each.rankings) for name, each in answers.items()}
    corpus_codes = set(frequencies).union(*gold)

    def band(code: str) -> str:
        return next(label for least, label in _BANDS if frequencies[code] >= least)

    chapters = {chapter: f"{chapter} {system.title(chapter)}" for chapter in system.children(None)}
    return {
        "format": FORMAT,
        "charts": len(held_out),
        "patients": len(set(patients)),
        "verdict": verdict(differences),
        "figures": {name: {figure: estimate(row) for figure, row in rows.items()} for name, rows in samples.items()},
        "differences": differences,
        "by_chapter": _breakdown(weights, gold, taken, system.chapter, chapters),
        "by_frequency": _breakdown(weights, gold, taken, band, {label: label for _, label in _BANDS}),
        "curves": {name: curves(gold, each.rankings, corpus_codes) for name, each in answers.items()},
    }


def _breakdown(
    weights: np.ndarray,
    gold: list[set[str]],
    taken: dict[str, list[set[str]]],
    group_of: Callable[[str], str],
    labels: dict[str, str],
) -> list[dict[str, Any]]:
    """Micro F1 within each group of codes that the charts carry."""

    def grouped(code_sets: list[set[str]]) -> dict[str, list[set[str]]]:
        groups: dict[str, list[set[str]]] = {group: [set() for _ in code_sets] for group in labels}
        for chart, codes in enumerate(code_sets):
            for code in codes:
                if (group := group_of(code)) in groups:
                    groups[group][chart].add(code)
        return groups

    true, ours = grouped(gold), {name: grouped(code_sets) for name, code_sets in taken.items()}
    return [
        {
            "label": label,
            "assignments": sum(map(len, true[group])),
            "f1": {name: estimate(micro_f1(weights, true[group], groups[group])) for name, groups in ours.items()},
        }
        for group, label in labels.items()
        if any(true[group])
    ]
