import json
import shutil
import subprocess
import sys
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from coding_app.encounter import Case
from coding_app.engine.models import load_model, save_model
from coding_app.engine.reading import read_note
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import EncoderId, MissingEncoderError, target_vectors
from coding_app.engine.signals.meaning import encoder as encoder_module
from coding_app.engine.signals.meaning.phrases import LEAST_PIECES, find_phrases
from coding_app.engine.signals.meaning.signal import MeaningOpinion
from coding_app.engine.signals.meaning.targets import targets_for
from coding_app.engine.training import starter_path, train
from tests.support.encoders import SpellingEncoder
from tests.support.trees import part_of, small_tree

MISSPELT = "She was treated for atrial fibrilaton."


def phrases_of(text, cost=lambda text: 1):
    return [phrase.text for phrase in find_phrases(read_note(text), cost)]


def score(scorer, text):
    return scorer.score([Case.of("note", text)], top=200)[0]


def suggestion(scorer, text, code):
    return next((each for each in score(scorer, text).suggestions if each.code == code), None)


def codes_by_text(system):
    targets = targets_for(system)
    entries = np.split(targets.entry_nodes, targets.entry_starts[1:-1])
    return {text: {system.codes[node] for node in nodes} for text, nodes in zip(targets.titles, entries, strict=False)}


@pytest.fixture(scope="module")
def tree():
    return small_tree()


@pytest.fixture
def fit(tree, synthetic_charts, stub_encoder, monkeypatch):
    """It trains on a tree of its own, whose wordings are its titles: those of a whole code set are slow to gather."""
    monkeypatch.setattr("coding_app.terminology.book.synonyms.CODE_SYSTEMS", ())
    return lambda: train(synthetic_charts[:12], tree, TrainingSettings(topics=2, sweeps=2, threads=1))


def test_only_what_the_note_affirms_is_read():
    text = "HOSPITAL COURSE:\nShe had a fracture of the femur. No pulmonary embolism. Her mother had breast cancer."
    found = phrases_of(text + "\nALLERGIES:\nPenicillin rash.")
    assert {"fracture", "femur", "fracture of the femur"} <= set(found)
    assert not {"course", "embolism", "cancer", "rash"} & set(" ".join(found).split())


def test_a_phrase_stays_within_its_sentence_and_a_long_run_is_read_in_parts():
    assert set(phrases_of("Severe asthma. Mild gout.")) == {"severe asthma", "mild gout"}
    parts = phrases_of("Severe acute necrotizing gallstone pancreatitis causing septic shock")
    assert max(len(part.split()) for part in parts) == 4 and any("septic shock" in part for part in parts)


def test_a_long_note_is_read_in_part_and_its_diagnoses_first():
    story = ", ".join(f"lengthyword{chr(97 + number // 26)}{chr(97 + number % 26)}" for number in range(400))
    found = phrases_of(f"HOSPITAL COURSE:\n{story}.\nDISCHARGE DIAGNOSES:\nGout.", cost=lambda text: 10)
    assert found[0] == "gout" and len(found) == LEAST_PIECES // 10


def test_sides_and_encounters_share_one_text():
    texts = codes_by_text(part_of("icd10cm", ["S72.001A", "S72.001D", "S72.002A", "S72.002S", "I50.1"]))
    (shared,) = [text for text, codes in texts.items() if "S72.001A" in codes]
    assert "S72.002A" in texts[shared] and "right" not in shared
    assert not {"S72.001D", "S72.002S"} & set().union(*texts.values())
    assert "I50.1" in texts["left ventricular failure"]


def test_vectors_are_made_once_for_each_list_of_texts_and_again_if_damaged(tree, request, monkeypatch):
    targets = targets_for(tree)
    encoder, cache = request.getfixturevalue("stub_encoder")(), request.getfixturevalue("empty_cache")
    first = target_vectors(encoder, targets)
    encoded, vector = [], SpellingEncoder.vector
    monkeypatch.setattr(SpellingEncoder, "vector", lambda self, text: encoded.append(text) or vector(self, text))
    assert np.array_equal(target_vectors(encoder, targets), first) and not encoded

    targets.terms.append("a new term")
    assert len(target_vectors(encoder, targets)) == len(first) + 1
    assert len(encoded) == len(targets.terms) + 1  # One more finds the width.

    targets.terms.pop()
    for path in cache.glob("*.npz"):
        path.write_bytes(path.read_bytes()[:-100])
    assert np.array_equal(target_vectors(encoder, targets), first)


def test_with_an_encoder_a_misspelling_is_found_and_shown(fit, stub_encoder):
    without = fit()
    stub_encoder()
    model = fit()
    assert list(model.signals) == ["wording", "meaning", *list(without.signals)[1:]]
    found = suggestion(Scorer(model), MISSPELT, "427.31")
    assert [MISSPELT[span.start : span.end] for span in found.evidence] == ["atrial fibrilaton"]
    denied = suggestion(Scorer(model), "She has no atrial fibrilaton.", "427.31")
    assert denied.probability < found.probability


@pytest.mark.parametrize("text", ["", "12 34", "the of and"])
def test_a_note_without_phrases_is_scored(fit, stub_encoder, text):
    stub_encoder()
    assert score(Scorer(fit()), text).suggestions == []


def test_a_model_names_its_encoder_and_can_be_read_without_it(fit, stub_encoder, tmp_path):
    encoder = stub_encoder()
    model = fit()
    save_model(model, tmp_path / "model")
    assert score(Scorer(load_model(tmp_path / "model")), MISSPELT) == score(Scorer(model), MISSPELT)

    (encoder.folder / "model.onnx").write_bytes(b"stub weights, changed")
    encoder_module._load.cache_clear()
    with pytest.raises(MissingEncoderError, match="is damaged. Run fetch_references"):
        Scorer(model)

    shutil.rmtree(encoder.folder)
    loaded = load_model(tmp_path / "model")
    with pytest.raises(MissingEncoderError, match=rf"stub \({encoder.digest}\), which is not installed. Run fetch_ref"):
        Scorer(loaded)


@pytest.mark.parametrize(
    ("change", "facts", "expected"),
    [
        (3, {}, 1),
        (-3, {}, -5),
        (3, {"is_denied": 1}, -2),
        (-3, {"meaning_unread": 1}, -2),
        (0, {"wording_logit": -10}, -2),
    ],
)
def test_what_meaning_may_change(change, facts, expected):
    usual = {"wording_logit": -2, "meaning_similarity": 0.9, "meaning_lead": 1}
    features = defaultdict(lambda: np.zeros(1), {name: np.array([value]) for name, value in (usual | facts).items()})
    opinion = MeaningOpinion(SimpleNamespace(correct=lambda logits, _: logits + change), None, None)
    assert opinion.revise(np.array([0]), np.array([-2.0]), features).tolist() == [expected]


def test_a_model_file_cannot_name_a_path_as_its_encoder():
    with pytest.raises(ValueError, match="hash"):
        EncoderId("name", "../elsewhere")


def test_reading_a_model_imports_no_encoder():
    modules = "coding_app.engine.models, coding_app.engine.signals, coding_app.engine.training"
    check = f"import sys, {modules}; sys.exit(bool({{'onnxruntime', 'tokenizers'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.slow
def test_the_real_encoder_finds_other_words_whatever_was_scored_before(with_references, shared):
    model = load_model(starter_path("icd9cm"))
    text = "He had a blood clot in the lung and hypothyroidsm."
    alone = score(Scorer(model), text)
    assert any(each.code.startswith("244") and each.evidence for each in alone.suggestions[:10])

    scorer = Scorer(model)
    for line in (shared / "data/codiesp-icd9/dev.jsonl").read_text("utf-8").splitlines()[:5]:
        score(scorer, json.loads(line)["text"] + " Hypothyroidsm.")
    assert score(scorer, text) == alone


@pytest.mark.slow
def test_the_real_encoder_starts_no_thread(with_references):
    program = """
import os
from coding_app.engine.signals import installed_encoder
from coding_app.engine.signals.meaning.encoder import load_encoder
def threads():
    return len(os.listdir("/proc/self/task")) if os.path.isdir("/proc") else 0
before = threads()
load_encoder(installed_encoder()).vector("heart failure")
print(threads() - before)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "0\n"
