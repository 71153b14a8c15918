"""The compiled and vectorised parts of the engine beside plain versions of them."""

from collections import Counter
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding_app.demo.summaries import load_summaries
from coding_app.engine.arrays import sigmoid
from coding_app.engine.boosting.fitting import PARAMETERS
from coding_app.engine.boosting.trees import Ranker
from coding_app.engine.kernels.compiled import best_of_each
from coding_app.engine.ranking import context_features, find_candidates
from coding_app.engine.reading import Vocabulary
from coding_app.engine.reading.note import read_note
from coding_app.engine.signals import Panel, TrainingChart
from coding_app.engine.signals import phrases as learned
from coding_app.engine.signals.wording import matching
from coding_app.engine.signals.wording.signal import RANKER_FILE
from coding_app.engine.signals.wording.titles import Requirement
from coding_app.engine.signals.words import PENALTY, fit_word_model, word_scores


def plain_matches(lexicon, places):
    """Every (phrase, place, first, last) at which enough of a phrase stands round one of its two rarest terms."""
    numbers, found = places.numbers.tolist(), set()
    for at, number in enumerate(numbers):
        near = [
            to
            for to in range(len(numbers))
            if abs(to - at) <= matching.REACH and places.clause[to] == places.clause[at]
        ]
        near.sort(key=lambda to: (abs(to - at), to))
        for phrase in np.flatnonzero((lexicon.phrase_terms[:, :2] == number).any(axis=1) & (number > 0)):
            terms = [term for term in lexicon.phrase_terms[phrase] if term]
            where = {
                term: next(to for to in near if numbers[to] == term)
                for term in terms
                if term in [numbers[to] for to in near]
            }
            share = lexicon.term_weights[list(where)].sum() / lexicon.term_weights[terms].sum()
            if share >= matching.LEAST_COVERAGE and where.get(terms[0], at) == at:
                found.add((phrase, at, min(where.values()), max(where.values())))
    return found


def test_matching_equals_a_plain_search(starter):
    lexicon = starter.model.lexicon
    matcher = matching.Matcher(lexicon)
    places = matcher.places(read_note(load_summaries()[0].case.text[:700]))
    fast = matcher.match(places)
    is_plain = lexicon.phrase_contexts == Requirement.PRESENT
    expected = {match for match in plain_matches(lexicon, places) if is_plain[match[0]]}
    assert len(expected) > 50
    assert {
        match for match in zip(fast.phrase, fast.anchor, fast.first, fast.last, strict=True) if is_plain[match[0]]
    } == expected


@pytest.mark.parametrize(("documents", "vocabulary"), [(12, 30), (40, 9), (70, 140), (140, 70)])
def test_the_word_model_is_ridge_regression_on_tf_idf(documents, vocabulary):
    random = np.random.default_rng(0)
    texts = [random.integers(vocabulary, size=15) for _ in range(documents)]
    labels = [random.choice(6, size=2, replace=False) for _ in texts]
    counts = np.array([np.bincount(text, minlength=vocabulary) for text in texts])
    values = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)
    values *= 1 + np.log((1 + documents) / (1 + (counts > 0).sum(axis=0)))
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    targets = np.array([np.isin(np.arange(6), own) for own in labels])
    weights = np.linalg.solve(values.T @ values + PENALTY * np.eye(vocabulary), values.T @ targets)
    model = fit_word_model(texts, labels, vocabulary)
    np.testing.assert_allclose([word_scores(model, text, 6) for text in texts], values @ weights, atol=1e-4)


def test_a_lexicon_that_points_outside_itself_is_an_error_and_not_a_crash(starter):
    lexicon = starter.model.lexicon
    matcher = matching.Matcher(replace(lexicon, phrase_terms=lexicon.phrase_terms[:, :4].copy()))
    with pytest.raises(IndexError):
        matcher.match(matcher.places(read_note("heart failure")))


def boosted(**overrides):
    random = np.random.default_rng(0)
    table = random.normal(size=(3000, 5)).round(2).astype(np.float32) * (random.random((3000, 5)) < 0.7)
    is_true = np.sin(3 * table[:, 0]) + table[:, 1] * table[:, 3] > random.normal(size=3000) / 4
    parameters = PARAMETERS | {"feature_fraction": 1.0, "lambda_l2": 0} | overrides
    return lightgbm.train(parameters, lightgbm.Dataset(table, is_true), 20).model_to_string()


@pytest.mark.parametrize(
    "make",
    [boosted, lambda: boosted(num_leaves=32), lambda: boosted(min_gain_to_split=1e9), RANKER_FILE.read_text],
    ids=["usual", "most leaves", "one leaf", "the starter's"],
)
def test_trees_answer_as_lightgbm_does_even_beside_a_threshold(make):
    text, random = make(), np.random.default_rng(1)
    booster = lightgbm.Booster(model_str=text)
    lines = [line.partition("=")[2] for line in text.splitlines() if line.startswith("threshold=")]
    edges = np.array([0, *" ".join(lines).split()], dtype=np.float32)
    values = np.concatenate([edges, np.nextafter(edges, np.float32(9e9)), np.nextafter(edges, np.float32(-9e9))])
    table = random.choice(values[np.abs(values) > 1e-30].tolist() + [0] * 99, (1001, booster.num_feature()))
    features, start = dict(zip(booster.feature_name(), table.T, strict=True)), random.normal(size=len(table))
    expected = start + booster.predict(table.astype(np.float32), raw_score=True)
    np.testing.assert_allclose(Ranker(text).correct(start, features), expected, atol=1e-12)


def test_no_trees_and_no_rows_change_nothing():
    assert Ranker("").correct(np.array([1.5, -2]), {}).tolist() == [1.5, -2]
    assert Ranker(boosted()).correct(np.zeros(0), {f"Column_{number}": np.zeros(0) for number in range(5)}).size == 0


def test_a_tree_with_too_many_leaves_is_refused():
    with pytest.raises(ValueError, match="at most 32 leaves"):
        Ranker(boosted(num_leaves=33))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-2, 2)), max_size=60))
def test_the_best_of_each_group_is_its_earliest_highest(rows):
    groups, values = np.array(rows, dtype=np.int64).reshape(-1, 2).T
    expected = [max(np.flatnonzero(groups == group), key=values.__getitem__) for group in sorted(set(groups))]
    assert best_of_each(groups, values.astype(float)).tolist() == expected


def test_telling_phrases_equal_a_plain_count_over_the_chosen_charts(monkeypatch):
    monkeypatch.setattr(learned, "CODE_BLOCK", 3)
    random = np.random.default_rng(0)
    charts = [(np.unique(random.integers(9, size=2)), np.unique(random.integers(90, size=25))) for _ in range(50)]
    counted = learned.PhraseSignal(None, None).fit([TrainingChart(None, *chart) for chart in charts[10:]], 0)

    seen, expected = Counter(phrase for _, phrases in charts[10:] for phrase in phrases), set()
    for code in range(9):
        own = [phrases for codes, phrases in charts[10:] if code in codes]
        both = Counter(phrase for phrases in own for phrase in phrases)
        dice = {phrase: 2 * (both[phrase] - 1) / (seen[phrase] + len(own)) for phrase in sorted(both)}
        best = sorted(dice, key=dice.get, reverse=True)[: learned.PHRASES_PER_CODE]
        expected |= {(code, at, seen[at], both[at]) for at in best if dice[at] >= learned.LEAST_AGREEMENT}
    tally = counted.tally
    assert len(expected) > 50
    assert set(zip(counted.nodes, tally.keys, tally.seen, tally.coded, strict=True)) == expected


def test_hslda_given_the_other_codes_equals_the_samplers_own_answer(trained, synthetic_charts):
    case, system, fit = synthetic_charts[0], trained.system, trained.fit
    panel, note = Panel(system, trained.signals), read_note(case.text)
    chart = panel.observe(note, Vocabulary(trained.vocabulary).encode(case.text), case.stay)
    own = np.array([system.index[code] for code in case.codes])
    candidates = find_candidates(system, fit, panel.read(fit, chart), case.stay, own)
    assigned = np.searchsorted(candidates.nodes, own)
    given = sigmoid(context_features(system, fit, candidates, candidates.start, assigned)["hslda_given_codes"])
    for candidate, node in enumerate(candidates.nodes):
        expected = fit.posterior.label_proba_given(chart.topics(fit).mix, own[own != node])[node]
        assert given[candidate] == pytest.approx(expected, rel=1e-3, abs=1e-8)
