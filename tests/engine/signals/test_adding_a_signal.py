"""A signal is one class and one entry in the table; an ablation is a shorter list."""

from dataclasses import dataclass

import numpy as np
import pytest

from coding_app.encounter import Case
from coding_app.engine.models import load_model, save_model
from coding_app.engine.models.model_file import IncompatibleModelError
from coding_app.engine.scoring import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.signals import SIGNALS, Opinion, Signal
from coding_app.engine.training import assemble, prepare, run_unit, train
from tests.support.trees import small_tree

QUICK = TrainingSettings(topics=4, sweeps=4)
WARDS = {"4017": "001.9", "4018": "084.6", "4019": "274.9"}  # A number is no word, so no other signal sees it.


class WardSignal(Signal):
    """Learns which codes go with the number that a note ends in."""

    @dataclass
    class Counts:
        wards: np.ndarray
        nodes: np.ndarray

    @dataclass
    class Says(Opinion):
        nodes: np.ndarray

        def proposals(self):
            return self.nodes

        def features(self, nodes):
            return {"ward_share": (nodes[:, None] == self.nodes).mean(axis=1)}

        def spans(self, node, note):
            last = len(note.tokens) - 1
            return [note.span(last, last, 0)] if node in self.nodes else []

    name = "ward"
    state_kind = Counts
    learns_from_observations = True

    def observe(self, note, chart):
        return int(note.tokens.words[-1])

    def fit(self, charts, vocabulary_size):
        return self.Counts(*np.array([(chart.observation, node) for chart in charts for node in chart.labels]).T)

    def read(self, fit, chart):
        counts = fit.states[self.name]
        return self.Says(counts.nodes[counts.wards == chart.observations[self.name]])


@pytest.fixture(scope="module")
def charts():
    wards = list(WARDS.items()) * 50
    return [Case.of(str(n), f"Seen today, visit {n}, on ward {ward}", [code]) for n, (ward, code) in enumerate(wards)]


def best(model, text):
    return Scorer(model).score([Case.of("new", text)])[0].suggestions[0]


def test_a_new_signal_is_trained_saved_weighed_and_shown(charts, monkeypatch, tmp_path):
    text = "Seen today on ward 4018"
    assert best(train(charts, small_tree(), QUICK), text).probability < 0.7

    with monkeypatch.context() as patch:
        patch.setitem(SIGNALS, WardSignal.name, WardSignal)
        save_model(train(charts, small_tree(), QUICK), tmp_path / "wards.hslda")
        score = best(load_model(tmp_path / "wards.hslda"), text)
    assert (score.code, score.probability > 0.8) == ("084.6", True)
    assert [text[span.start : span.end] for span in score.evidence] == ["4018"]

    with pytest.raises(IncompatibleModelError, match="needs version 1 of the signal 'ward'"):
        load_model(tmp_path / "wards.hslda")


@pytest.fixture(scope="module")
def workspace(synthetic_charts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    for unit in prepare(synthetic_charts[:40], small_tree(), QUICK, folder):
        run_unit(folder, unit)
    return folder


@pytest.mark.parametrize(
    ("signals", "absent_feature", "has_evidence"),
    [(["wording", "habits", "phrases", "words"], "hslda_lift", True), (["topics", "words"], "fit_margin", False)],
)
def test_an_ablation_is_a_shorter_list(workspace, synthetic_charts, tmp_path, signals, absent_feature, has_evidence):
    save_model(assemble(workspace, signals=signals), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert list(model.signals) == signals
    assert "word_lift" in model.fit.text_ranker
    assert absent_feature not in model.fit.text_ranker
    [scores] = Scorer(model).score([synthetic_charts[-1]])
    assert any(score.evidence for score in scores.assigned) == has_evidence
    assert all(0 < score.hslda_probability < 1 for score in scores.assigned)


def test_a_signal_cannot_go_without_one_that_it_needs(workspace):
    with pytest.raises(ValueError, match="habits needs wording"):
        assemble(workspace, signals=["habits"])
