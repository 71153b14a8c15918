"""The vectorised parts of the engine beside plain versions of them."""

import numpy as np
import pytest

from coding_app.demo.summaries import load_summaries
from coding_app.engine.ranking.word_model import PENALTY, fit_word_model, word_scores
from coding_app.engine.reading.note import read_note
from coding_app.engine.wording import matching
from coding_app.engine.wording.titles import Context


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


def test_matching_equals_a_plain_search(starter, monkeypatch):
    monkeypatch.setattr(matching, "BLOCK", 16)
    lexicon = starter.model.lexicon
    matcher = matching.Matcher(lexicon)
    places = matcher.places(read_note(load_summaries()[0].case.text[:700]))
    fast = matcher.match(places)
    is_plain = lexicon.phrase_contexts == Context.PRESENT
    expected = {match for match in plain_matches(lexicon, places) if is_plain[match[0]]}
    assert len(expected) > 50
    assert {
        match for match in zip(fast.phrase, fast.anchor, fast.first, fast.last, strict=True) if is_plain[match[0]]
    } == expected


@pytest.mark.parametrize(("documents", "vocabulary"), [(12, 30), (40, 9)])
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
