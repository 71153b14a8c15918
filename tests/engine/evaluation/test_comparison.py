import json
from collections import Counter
from random import Random

import numpy as np
import pytest

from coding_app.demo.generator import generate_charts
from coding_app.encounter import Case
from coding_app.engine.evaluation.baselines import rank_by_frequency, rank_by_naive_bayes
from coding_app.engine.evaluation.comparison import ACTIVE, CANDIDATE, compare, verdict
from coding_app.engine.evaluation.metrics import curves, estimate, patient_weights, ranking_figures, ranking_samples
from coding_app.engine.evaluation.planting import Doubt, Planted, plant_mistakes, threshold_table
from coding_app.engine.reading.vocabulary import Vocabulary
from coding_app.engine.results import CodeScore, Flag, Scores, Thresholds
from coding_app.terminology import load_code_system

CHARTS = generate_charts(160)
TRAINING, HELD_OUT = CHARTS[:120], CHARTS[120:]
GOLD = [set(case.codes) for case in HELD_OUT]
CODES = sorted({code for case in CHARTS for code in case.codes})


class Guesser:
    """A scorer whose skill is set by hand: it knows the right codes, and is blurred by noise."""

    def __init__(self, noise, seed=0):
        self.noise, self.seed = noise, seed

    def ranking(self, case):
        truth, random = next(chart.codes for chart in CHARTS if chart.id == case.id), Random(f"{case.id} {self.seed}")
        scores = {code: abs((code in truth) - self.noise * random.random() ** 3) for code in CODES}
        return sorted(scores.items(), key=lambda pair: -pair[1])

    def score(self, cases, *, top, thresholds):
        return [self.one(case, thresholds) for case in cases]

    def one(self, case, thresholds):
        scores = Scores([], [])
        for code, probability in self.ranking(case):
            if code in case.codes:
                flags = [Flag.UNSUPPORTED] * (probability < thresholds.unsupported)
                scores.assigned.append(CodeScore(code, probability, None, flags=flags))
            else:
                flags = [Flag.MISSING] * (probability >= thresholds.missing)
                scores.suggestions.append(CodeScore(code, probability, None, flags=flags))
        return scores


def compared(candidate, active):
    models = {CANDIDATE: (candidate, Thresholds()), ACTIVE: (active, Thresholds())}
    return compare(models, TRAINING, HELD_OUT, load_code_system("icd9cm"))


def figures(gold, rankings, weights=None):
    weights = np.ones((1, len(gold))) if weights is None else weights
    samples = ranking_samples(weights, load_code_system("icd9cm"), gold, rankings)
    return {name: values[-1] for name, values in samples.items()}


@pytest.mark.parametrize(
    ("candidate", "active", "expected"),
    [(Guesser(0.3), Guesser(1), "better"), (Guesser(1), Guesser(0.3), "worse"), (Guesser(1), Guesser(1), "unclear")],
)
def test_the_verdict_follows_skill(candidate, active, expected):
    assert compared(candidate, active)["verdict"] == expected


@pytest.mark.parametrize(
    ("in_map", "in_f1", "expected"),
    [(1, 0, "better"), (1, -1, "unclear"), (0, 1, "unclear"), (0, -1, "worse"), (-1, 1, "worse"), (0, 0, "unclear")],
)
def test_a_gain_in_ranking_does_not_excuse_worse_probabilities(in_map, in_f1, expected):
    differences = {"map": in_map, "f1": in_f1}
    assert verdict({name: {"low": mid - 0.5, "high": mid + 0.5} for name, mid in differences.items()}) == expected


def test_the_report_is_json_and_its_groups_cover_every_code():
    report = compared(Guesser(0), Guesser(1))
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    assert set(report["figures"]) == {CANDIDATE, ACTIVE, "frequency", "naive_bayes"}
    perfect = {name: figure["value"] for name, figure in report["figures"][CANDIDATE].items()}
    assert perfect["map"] == perfect["macro_f1"] == perfect["flag_precision"] == 1
    assert perfect["calibration_error"] == 0
    for groups in (report["by_chapter"], report["by_frequency"]):
        assert sum(group["assignments"] for group in groups) == sum(map(len, GOLD))


def test_figures_agree_with_evaluate():
    rankings = [Guesser(1).ranking(case) for case in HELD_OUT]
    ours, theirs = figures(GOLD, rankings), ranking_figures(GOLD, rankings)
    for name in ("map", "p_at_8", "r_at_15", "f1", "calibration_error"):
        assert ours[name] == pytest.approx(theirs[name], abs=6e-4)


def test_macro_and_hierarchical_f1_by_hand():
    result = figures([{"428.0", "486"}, {"486"}], [[("428.1", 0.9), ("486", 0.8)], [("486", 0.2)]])
    assert result["macro_f1"] == pytest.approx((0 + 2 / 3) / 2)
    # 428.0 and 428.1 share three of their four nodes, and 486 has three.
    assert result["hierarchical_f1"] == pytest.approx(2 * 6 / (10 + 7))


def test_a_weighting_equals_the_resample_written_out():
    rankings = [Guesser(1).ranking(case) for case in HELD_OUT]
    weights = patient_weights([case.stay.patient_id for case in HELD_OUT])[:2]
    drawn = np.repeat(np.arange(len(GOLD)), weights[1].astype(int))
    written_out = figures([GOLD[chart] for chart in drawn], [rankings[chart] for chart in drawn])
    assert figures(GOLD, rankings, weights) == pytest.approx(written_out)


def test_patients_are_resampled_whole_and_the_interval_has_the_textbook_width():
    values = np.random.default_rng(1).normal(size=400)
    weights = patient_weights([str(chart // 2) for chart in range(800)])
    assert (weights[:, ::2] == weights[:, 1::2]).all()
    mean = estimate(weights @ np.repeat(values, 2) / weights.sum(axis=1))
    assert mean["high"] - mean["low"] == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.12)


def test_curves_by_hand():
    ranking = [("a", 0.95), ("b", 0.55), ("c", 0.55), ("d", 0.05)]
    points = curves([{"a", "c"}], [ranking], set("abcdef"))
    assert points["precision_recall"] == [[0.5, 1], [1, 0.66667], [1, 0.5]]
    assert points["roc"] == [[0, 0], [0, 0.5], [0.25, 1], [0.5, 1]]
    assert points["calibration"] == [[0.55, 0.5], [0.95, 1]]


def test_planting_removes_a_true_code_and_adds_a_wrong_one():
    for case, planted in zip(HELD_OUT, plant_mistakes(HELD_OUT, Counter(CODES)), strict=True):
        assert set(case.codes) - set(planted.case.codes) == {planted.removed}
        assert set(planted.case.codes) - set(case.codes) == {planted.added}
    (alone,) = plant_mistakes([Case.of("a", "", ("486",))], Counter(["486"]))
    assert (alone.case.codes, alone.removed, alone.added) == (("486",), None, None)


def test_threshold_table_by_hand():
    planted = [Planted(Case.of("1", ""), "lost", "wrong"), Planted(Case.of("2", ""), "lost", "wrong")]
    doubts = [[Doubt("lost", 0.8, True), Doubt("other", 0.5, True)], [Doubt("wrong", 0.2, False)]]
    table = threshold_table([[Doubt("other", 0.5, True)], []], planted, doubts)
    missing, unsupported = ({row.pop("threshold"): row for row in table[kind]} for kind in ("missing", "unsupported"))
    assert missing[0.5] == {"per_chart": 0.5, "precision": 0.5, "caught": 0.5}
    assert missing[0.505] == {"per_chart": 0, "precision": 1, "caught": 0.5}
    assert unsupported[0.2] == {"per_chart": 0, "precision": None, "caught": 0}
    assert unsupported[0.205]["precision"] == 1


def test_naive_bayes_equals_a_plain_transcription_and_beats_code_frequency():
    vocabulary, documents = Vocabulary.build([case.text for case in TRAINING])
    words = list(map(set, documents))
    overall, size = Counter(word for note in words for word in note), len(vocabulary.words)

    def log_joint(has_code, note):
        notes = [each for each, case in zip(words, TRAINING, strict=True) if ("401.9" in case.codes) == has_code]
        counts = Counter(word for each in notes for word in each)
        shares = [(counts[word] + size * overall[word] / overall.total()) / (counts.total() + size) for word in note]
        return np.log(len(notes) + 1) + np.log(shares).sum()

    rankings = rank_by_naive_bayes(TRAINING, HELD_OUT, top=200)
    for case, ranking in zip(HELD_OUT[:5], rankings, strict=False):
        note = set(vocabulary.encode(case.text))
        odds = np.exp(log_joint(True, note) - log_joint(False, note))
        assert dict(ranking)["401.9"] == pytest.approx(odds / (1 + odds))
    assert figures(GOLD, rankings)["map"] > figures(GOLD, rank_by_frequency(TRAINING, HELD_OUT, top=200))["map"] + 0.2
