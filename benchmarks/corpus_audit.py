"""Does the corpus audit find wrong codes in the very charts that the model learned from?

Some of a corpus's codes are replaced by wrong ones, a model is trained on the result, and its charts are audited.
Wrong codes are drawn by their frequency in the corpus, so that rarity alone does not give them away.
"""

import argparse
import sys
from pathlib import Path
from random import Random

from coding_app.encounter import Case
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training import train
from coding_app.formats import read_files
from coding_app.terminology import load_code_system
from coding_app.training.findings import benefit_of_the_doubt, doubtful_codes

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "data" / "codiesp-icd9" / "train.jsonl"
WRONG_SHARE = 0.05
LOOKED_AT = 100
TARGET = 5


def corrupt(cases: list[Case], random: Random) -> tuple[list[Case], set[tuple[int, str]]]:
    """The cases with mistakes, and each mistake as the case's position and the wrong code."""
    codes = [list(case.codes) for case in cases]
    places = [(chart, position) for chart, case in enumerate(cases) for position in range(len(case.codes))]
    pool = [code for case in cases for code in case.codes]
    mistakes = set()
    for chart, position in random.sample(places, round(WRONG_SHARE * len(places))):
        taken = {*cases[chart].codes, *codes[chart]}
        codes[chart][position] = random.choice([code for code in pool if code not in taken])
        mistakes.add((chart, codes[chart][position]))
    return [case.with_codes(each) for case, each in zip(cases, codes, strict=True)], mistakes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPUS, help="ICD-9-CM charts, in any format that train reads")
    parser.add_argument("--charts", type=int, help="use only the first so many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.corpus.exists():
        print(f"Skipped: {options.corpus} is absent. Name a coded corpus with --corpus.")
        return
    system = load_code_system("icd9cm")
    records = read_files([options.corpus], system, warn=lambda message: None)
    clean = [Case.of(record.id, record.text, record.codes) for record in records if record.codes]
    cases, mistakes = corrupt(clean[: options.charts], Random(options.seed))
    print(f"Training on {len(cases)} charts", file=sys.stderr)
    model = train(cases, system, TrainingSettings(seed=options.seed))
    scored = Scorer(model).score(cases)
    doubts = sorted(
        (benefit_of_the_doubt(model, cases[chart], score), chart, score.code)
        for chart, scores in enumerate(scored)
        for score in doubtful_codes(scores)
    )
    found = sum((chart, code) in mistakes for _, chart, code in doubts[:LOOKED_AT])
    assignments = sum(len(case.codes) for case in cases)
    by_chance = LOOKED_AT * len(mistakes) / assignments
    print(f"{len(mistakes)} of {assignments} assignments were made wrong.")
    print(f"The {LOOKED_AT} most doubtful hold {found} of them, where chance would hold {by_chance:.1f}.")
    print(f"That is {found / by_chance:.1f} times chance (target: at least {TARGET}).")


if __name__ == "__main__":
    main()
