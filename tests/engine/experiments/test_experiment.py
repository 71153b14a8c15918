import csv
import json
from io import StringIO
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from coding_app.encounter import Case
from coding_app.engine.experiments import fits as experiment
from coding_app.engine.settings import TrainingSettings
from coding_app.terminology import CodeSystem
from coding_app.terminology.systems.custom import CUSTOM

WORDS = {
    "cat": ["whisker", "purr", "mouse"],
    "dog": ["bark", "leash", "bone"],
    "oak": ["acorn", "timber", "trunk"],
    "fern": ["frond", "spore", "shade"],
}
TREE = {"animal": "", "plant": "", "cat": "animal", "dog": "animal", "oak": "plant", "fern": "plant"}
SYSTEM = CodeSystem(CUSTOM, list(TREE), list(TREE), [-1, -1, 0, 0, 1, 1])
SETTINGS = TrainingSettings(topics=6, sweeps=30, sigma=1.0, absent_labels="unobserved")


def cases(count, seed):
    random = np.random.default_rng(seed)
    codes = random.choice(list(WORDS), count).tolist()
    return [Case.of(f"{seed}-{n}", " ".join(random.choice(WORDS[code], 20)), (code,)) for n, code in enumerate(codes)]


@pytest.fixture
def run(tmp_path):
    """Run the command on files, and return what it printed and the rows of roc.csv."""
    rows = [("code", "parent", "description"), *((code, parent, code) for code, parent in TREE.items())]
    (tmp_path / "tree.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))

    def run(*options, test=None):
        for name, charts in (("train", cases(80, 0)), ("test", test or cases(20, 1))):
            lines = [json.dumps({"id": case.id, "text": case.text, "codes": case.codes}) for case in charts]
            (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
        files = [tmp_path / "train.jsonl", tmp_path / "test.jsonl", "--hierarchy", tmp_path / "tree.tsv"]
        printed = StringIO()
        call_command("experiment", *files, "--out", tmp_path / "out", "--topics=6", *options, stdout=printed)
        return printed.getvalue(), list(csv.DictReader((tmp_path / "out" / "roc.csv").read_text().splitlines()))

    return run


def column(rows, figure, method, name):
    return [float(row[name]) for row in rows if (row["figure"], row["method"]) == (figure, method)]


def test_the_command_follows_the_papers_protocol(run, tmp_path):
    printed, rows = run("--sweeps=16")
    assert list(rows[0]) == ["figure", "method", "absent_labels", "mu", "threshold", "tpr", "fpr"]
    assert {row["absent_labels"] for row in rows} == {"unobserved"}
    for method, title in experiment.METHODS.items():
        assert column(rows, "2", method, "mu") == pytest.approx(np.linspace(-3, 1, 21))
        assert set(column(rows, "2", method, "threshold")) == {0}
        assert set(column(rows, "3", method, "mu")) == {-1}
        by_mu = column(rows, "2", method, "fpr")
        assert by_mu[0] < 0.2 < 0.6 < by_mu[-1]
        true_rates, false_rates = column(rows, "3", method, "tpr"), column(rows, "3", method, "fpr")
        assert true_rates == sorted(true_rates, reverse=True)
        assert max(np.subtract(true_rates, false_rates)) > 0.5
        assert title in printed
        for name in ("figure2.svg", "figure3.svg"):
            assert title in ElementTree.parse(tmp_path / "out" / name).getroot().itertext()
    assert {path.suffix for path in (tmp_path / "out" / "fits").glob("*/*")} == {".json"}


def test_other_settings_in_the_same_folder_are_fitted_afresh(run):
    _, unobserved = run("--sweeps=16", "--mu-step=4")
    _, negative = run("--sweeps=16", "--mu-step=4", "--absent-labels=negative")
    assert {row["absent_labels"] for row in negative} == {"negative"}
    assert column(negative, "2", "hslda", "fpr")[-1] < column(unobserved, "2", "hslda", "fpr")[-1] / 2


def test_an_interrupted_experiment_keeps_its_fits_and_ends_the_same(tmp_path):
    def run_in(folder, **options):
        names = experiment.prepare(cases(80, 0), cases(20, 1), SYSTEM, SETTINGS, folder, mu_step=4)
        experiment.run_fits(folder, names, **options)
        return experiment.collect(folder, names)

    def interrupt(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_in(tmp_path / "resumed", threads=1, progress=interrupt)
    finished = {path: path.stat().st_ino for path in (tmp_path / "resumed").glob("*/*.json")}
    assert len(finished) == 4
    fractions = []
    assert run_in(tmp_path / "resumed", threads=2, progress=fractions.append) == run_in(tmp_path / "whole", threads=1)
    assert {path: path.stat().st_ino for path in finished} == finished
    assert max(fractions) == 1


def test_ancestors_are_ignored_and_other_codes_of_the_corpus_are_negative():
    # "animal" and "dog" occur in training, "cat" and "oak" in the test, and "plant" and "fern" nowhere.
    gold = experiment.gold_standard(SYSTEM.parents, np.array([0, 3]), [[2], [0, 4], []])
    assert [negative.tolist() for _, negative in gold] == [[3, 4], [2, 3], [0, 2, 3, 4]]
    probabilities = [np.array([0.5, 9, 0.8, 0.1, 0.2, 9])] * 3
    assert experiment.mean_rates(probabilities, gold) == pytest.approx(((0.8 + 0.5 + 0.2) / 3, (0.3 + 0.9 + 1.6) / 8))


@pytest.mark.parametrize(
    ("options", "test", "message"),
    [
        (["--sweeps=0"], None, "sweeps"),
        (["--mu-step=0"], None, "step of mu"),
        (["--sigma=1e5"], None, "Sigma"),
        (["--code-system=icd9cm"], None, "not both"),
        ([], [Case.of("1", "bark bone", ())], "nothing to measure"),
        ([], [Case.of("1", "bark bone", tuple(WORDS))], "no false positive rate"),
    ],
)
def test_bad_input_is_named(run, options, test, message):
    with pytest.raises(CommandError, match=message):
        run(*options, test=test)
