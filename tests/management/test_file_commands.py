"""`train`, `suggest` and `evaluate`, on the public corpora and on bad input."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.charts.samples import NOTE, guided_scores

ROOT = Path(__file__).parents[2]


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def process(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)


def independent_figures(shared, gold, tmp_path, *options):
    scorer = shared / "tools/score.py"
    (tmp_path / "uncoded.jsonl").write_text(process(scorer, gold, "--strip").stdout)
    (tmp_path / "out.jsonl").write_text(
        command("suggest", tmp_path / "uncoded.jsonl", "--top", 200, "--format", "jsonl", *options)
    )
    return json.loads(process(scorer, gold, tmp_path / "out.jsonl").stdout)


@pytest.mark.slow
def test_hslda_alone_reaches_its_accuracy_and_evaluate_agrees_with_an_independent_scorer(shared, tmp_path):
    corpus, model = shared / "data/codiesp-icd9", tmp_path / "model"
    command("train", corpus / "train.jsonl", "--out", model, "--method", "hslda")
    figures = independent_figures(shared, corpus / "dev.jsonl", tmp_path, "--model", model)
    assert figures["map"] >= 0.185
    assert figures.items() <= json.loads(command("evaluate", model, corpus / "dev.jsonl", "--format", "json")).items()


@pytest.mark.slow
def test_freshly_compiled_kernels_give_the_same_model_as_cached_ones(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    charts = shared / "data/codiesp-icd9/train.jsonl"
    for name in ("fresh", "cached"):
        process(ROOT / "manage.py", "train", charts, "--method", "hslda", "--sweeps", 150, "--out", tmp_path / name)
    assert (tmp_path / "fresh").read_bytes() == (tmp_path / "cached").read_bytes()


def test_the_starter_reaches_its_accuracy(shared, tmp_path):
    assert independent_figures(shared, shared / "data/codiesp-icd9/dev.jsonl", tmp_path)["map"] >= 0.44


@pytest.mark.slow
def test_the_full_method_reaches_its_accuracy_even_on_a_short_chain(shared, tmp_path):
    corpus, model = shared / "data/codiesp-icd9", tmp_path / "model"
    command("train", corpus / "train.jsonl", "--out", model, "--sweeps", 30)
    figures = json.loads(command("evaluate", model, corpus / "dev.jsonl", "--format", "json"))
    floors = {
        "map": 0.635,
        "f1": 0.65,
        "removed_in_top_5": 0.63,
        "wrong_code_auc": 0.9,
        "missing_recall": 0.35,
        "wrong_code_recall": 0.86,
    }
    ceilings = {"calibration_error": 0.03, "false_missing_per_chart": 0.7, "false_doubts_per_chart": 1.4}
    assert {name: figures[name] for name, floor in floors.items() if figures[name] < floor} == {}
    assert {name: figures[name] for name, ceiling in ceilings.items() if figures[name] > ceiling} == {}


@pytest.mark.parametrize("method", [pytest.param("full", marks=pytest.mark.slow), "hslda", "slda", "lda-regression"])
def test_each_method_learns_a_tree_of_ones_own(shared, tmp_path, method):
    corpus, model = shared / "data/hallmarks", tmp_path / "model"
    (tmp_path / "train.jsonl").write_text("".join((corpus / "train.jsonl").read_text().splitlines(keepends=True)[::3]))
    options = ("--hierarchy", corpus / "hierarchy.tsv", "--method", method, "--topics", 20, "--sweeps", 80)
    command("train", tmp_path / "train.jsonl", "--out", model, *options)
    assert independent_figures(shared, corpus / "dev.jsonl", tmp_path, "--model", model)["map"] > 0.35


def test_suggest_prints_the_documented_line_for_a_document(tmp_path):
    (tmp_path / "A1.txt").write_text("🙂 Admitted with CHF.", encoding="utf-8")
    result = process(ROOT / "manage.py", "suggest", tmp_path / "A1.txt", "--format", "jsonl", "--top", 3)
    line = json.loads(result.stdout)
    best = line["suggestions"][0]
    assert (line["id"], line["assigned"], len(line["suggestions"]), best["code"], best["flags"]) == (
        "A1",
        [],
        3,
        "428.0",
        [],
    )
    assert line["text"][best["evidence"][0]["start"] : best["evidence"][0]["end"]] == "CHF"
    assert 0 < best["hslda_probability"] < 1


@pytest.mark.slow
def test_icd10_has_a_starter_too(tmp_path):
    (tmp_path / "note.txt").write_text("Admitted with afib and a broken hip. No pneumonia.")
    line = json.loads(command("suggest", tmp_path / "note.txt", "--code-system", "icd10cm", "--format", "jsonl"))
    likely = {row["code"] for row in line["suggestions"] if row["probability"] >= 0.1}
    assert {"I48.91", "S72.009A"} <= likely
    assert "J18.9" not in likely


def test_the_table_names_the_proposed_principal_diagnosis(tmp_path, monkeypatch):
    monkeypatch.setattr("coding_app.engine.scoring.Scorer.score", lambda *_, **__: [guided_scores()])
    (tmp_path / "note.txt").write_text(NOTE)
    lines = command("suggest", tmp_path / "note.txt").splitlines()
    assert lines[1].startswith("Proposed principal: 402.91 Unspecified hypertensive heart disease")
    assert lines[2] == "  It is the first discharge diagnosis."


def test_the_table_shows_flags_and_sends_no_escape_to_the_terminal(tmp_path):
    chart = {"id": "B2", "text": "No \x1b[2J pneumonia. Has gout.", "codes": ["486"]}
    (tmp_path / "chart.jsonl").write_text(json.dumps(chart))
    table = command("suggest", tmp_path / "chart.jsonl")
    assert "274.9" in table
    assert "unsupported" in table
    assert "\x1b" not in table


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("suggest empty.txt", "empty"),
        ("suggest absent.txt", "No such file"),
        ("suggest note.txt --model note.txt", "note.txt is corrupt"),
        ("suggest note.txt --top 0", "at least 1"),
        ("train note.txt --out model", "no chart has a code"),
        ("train note.txt --out note.txt", "one of the input files"),
        ("train note.txt --out model --sigma -1", "Sigma"),
        ("train note.txt --out model --hierarchy note.txt", "needs a header"),
    ],
)
def test_bad_input_ends_in_a_message(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("empty.txt").write_text("")
    Path("note.txt").write_text("Admitted with gout.")
    with pytest.raises(CommandError, match=cause):
        command(*arguments.split())
