"""The starter on model-labelled discharge summaries, with the installed references, less one signal after another."""

import json
import statistics
import time
from dataclasses import replace
from typing import Any

from benchmarks.measuring import DATA
from coding_app.encounter import Case
from coding_app.engine.evaluation.metrics import ranking_figures
from coding_app.engine.models import load_model
from coding_app.engine.results import Scores
from coding_app.engine.scoring import Scorer
from coding_app.engine.signals import Resources
from coding_app.engine.training import starter_path

SURE = 0.5
LONG_SUMMARY = 1500  # Words.
LEFT_OUT = {"whole": (), "without the encoder": ("meaning",), "nor the rules": ("meaning", "guidelines")}

Row = dict[str, Any]


def rows(name: str) -> list[Row]:
    return [json.loads(line) for line in (DATA / "mtsamples" / name).read_text("utf-8").splitlines()]


def f1(right: set[tuple[int, str]], offered: set[tuple[int, str]]) -> float:
    return 2 * len(right & offered) / (len(right) + len(offered))


def figures(labels: list[Row], scored: list[Scores], key: str) -> dict[str, float]:
    right = {(chart, code) for chart, row in enumerate(labels) for code in row[key]}
    offers = {(chart, offer.code): offer for chart, scores in enumerate(scored) for offer in scores.suggestions}
    sure = {pair for pair, offer in offers.items() if (offer.probability or 0) >= SURE}
    ranked = [[(offer.code, offer.probability or 0) for offer in scores.suggestions] for scores in scored]
    proposed = [scores.principal or scores.suggestions[0].code for scores in scored]
    found = {
        "MAP": ranking_figures([set(row[key]) for row in labels], ranked)["map"],
        "F1": f1(right, sure),
        "principal": statistics.fmean(code == row[key][0] for code, row in zip(proposed, labels, strict=True)),
    }
    if key == "icd9":
        arose = {(chart, code) for chart, code in right & sure if code in labels[chart]["not_poa9"]}
        found["not present on admission"] = f1(arose, {pair for pair in right & sure if offers[pair].poa == "N"})
    return {name: round(value, 3) for name, value in found.items()}


def cpu_seconds(scorer: Scorer, texts: list[str]) -> float:
    """The median, over long notes that are cut from the summaries laid end to end."""
    words = "\n".join(texts).split(" ")
    seconds = []
    for start in range(0, len(words) - LONG_SUMMARY, LONG_SUMMARY):
        case = Case.of("long", " ".join(words[start : start + LONG_SUMMARY]))
        before = time.process_time()
        scorer.score([case])
        seconds.append(time.process_time() - before)
    return statistics.median(seconds)


def main() -> None:
    texts = {row["id"]: row["text"] for row in rows("discharge-summaries.jsonl")}
    for key in ("icd9", "icd10"):
        labels = [row for row in rows("labels.jsonl") if row["inpatient"] and row[key]]
        cases = [Case.of(row["id"], texts[row["id"]]) for row in labels]
        starter = load_model(starter_path(f"{key}cm"))
        for variant, names in LEFT_OUT.items():
            signals = Resources({name: own for name, own in starter.signals.items() if name not in names})
            scorer = Scorer(replace(starter, signals=signals))
            if not names:  # First, while the encoder remembers none of their phrases.
                print(f"{key}: {cpu_seconds(scorer, list(texts.values())[:40]):.2f} s of CPU a long summary")
            print(f"{key}, {len(cases)} summaries, {variant}:", figures(labels, scorer.score(cases, top=200), key))


if __name__ == "__main__":
    main()
