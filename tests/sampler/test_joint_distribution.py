"""Geweke's (2004) joint-distribution test of the whole sweep.

Parameters and data drawn from the model are a draw from the joint distribution, and correct sweeps leave them one.
So any statistic has the same mean before and after. Starting afresh for each sample makes the samples independent.
"""

import math

import numpy as np
import pytest

from sampler import priors
from sampler.priors import Priors
from sampler.regression import Regression
from tests.sampler import reference

PARENTS = [-1, -1, 0, 0, 2]
LENGTHS = [1, 2, 3, 5, 8, 9]
N_TOPICS, N_WORDS, MU, SIGMA = 4, 5, 0.0, 9.0
HYPERPRIOR = (5.0, 0.3)
N_SWEEPS = 4
LIMIT = 4.0  # standard errors


def draw_from_the_model(random, parents, centred):
    alpha, alpha_prime, gamma = random.gamma(*HYPERPRIOR, 3)
    beta = random.dirichlet(np.full(N_TOPICS, alpha_prime))
    topic_words = random.dirichlet(np.full(N_WORDS, gamma), N_TOPICS)
    coefficients = random.normal(0, math.sqrt(SIGMA), (len(parents), N_TOPICS))
    for node, parent in enumerate(parents):
        coefficients[node] += coefficients[parent] if centred and parent >= 0 else MU
    topics, documents, labels = [], [], []
    for length in LENGTHS:
        topics.append(random.multinomial(1, random.dirichlet(alpha * beta), length).argmax(axis=1))
        documents.append(random.multinomial(1, topic_words[topics[-1]]).argmax(axis=1))
        auxiliaries = random.normal(coefficients @ np.bincount(topics[-1], minlength=N_TOPICS) / length)
        labels.append(
            [node for node in range(len(parents)) if (auxiliaries[reference.path_of(parents, node)] > 0).all()]
        )
    return Priors(alpha, alpha_prime, gamma, np.log(beta)), coefficients, np.concatenate(topics), documents, labels


def statistics(chain, pairs, signs):
    mixes = chain.assignments.mixes[:, :N_TOPICS].astype(float)
    coefficients = chain.regression.coefficients[:, :N_TOPICS].astype(float)
    trained, state = coefficients[:-1], chain.priors
    scores = mixes @ coefficients[pairs.unit_rows[:-1]].T
    word_purity, mix_purity = (chain.assignments.word_counts**2).sum(), (mixes**2).sum()
    return [
        *np.log([state.alpha, state.alpha_prime, state.gamma]),
        np.exp(2 * state.log_beta).sum(),
        state.log_beta.mean() * state.alpha_prime,
        mixes.mean(axis=0) @ np.exp(state.log_beta),
        mix_purity,
        mix_purity * math.log(state.alpha),
        word_purity,
        word_purity * math.log(state.gamma),
        trained.mean(),
        (trained**2).mean(),
        ((trained - coefficients[pairs.parent_rows]) ** 2).mean(),
        np.tanh(signs * scores).sum(),
        (signs * scores).sum(),
        ((signs * scores) ** 2).sum(),
    ]


def largest_drift(n_samples, **options):
    """The largest mean change of any statistic over a few sweeps, in standard errors."""
    random, changes = np.random.default_rng(0), []
    flat = options.get("method") == "slda"
    parents = [-1, -1] if flat else PARENTS
    while len(changes) < n_samples:
        state, coefficients, topics, documents, labels = draw_from_the_model(
            random, parents, options.get("centre_on_parent")
        )
        if flat and len(set().union(*labels)) < len(parents):
            continue  # sLDA models only labels that occur. Choosing samples by their data alone keeps the test valid.
        chain, pairs = reference.make_chain(
            parents,
            documents,
            labels,
            N_WORDS,
            len(changes),
            n_topics=N_TOPICS,
            mu=MU,
            sigma=SIGMA,
            hyperprior=HYPERPRIOR,
            **options,
        )
        chain.priors = state
        chain.assignments.assign(topics)
        chain.regression.coefficients[:-1, :N_TOPICS] = coefficients[pairs.row_units]
        signs = np.zeros((len(LENGTHS), len(parents)))
        for document, nodes in enumerate(labels):
            signs[document, reference.active_labels(parents, nodes, "negative")] = -1
            signs[document, nodes] = 1
        before = statistics(chain, pairs, signs)
        for _ in range(N_SWEEPS):
            chain.sweep()
        changes.append(np.subtract(statistics(chain, pairs, signs), before))
    return np.abs(np.mean(changes, axis=0) / np.std(changes, axis=0)).max() * math.sqrt(n_samples)


def first_quick(first, *others):
    return [first, *(pytest.param(other, marks=pytest.mark.slow) for other in others)]


@pytest.mark.parametrize(
    "options", first_quick({}, {"inference": "collapsed"}, {"method": "slda"}, {"centre_on_parent": True}), ids=str
)
def test_sweeps_keep_the_joint_distribution(options):
    assert largest_drift(500, **options) < LIMIT


def after_regression(damage):
    draw = Regression.draw

    def damaged_draw(regression, key, mixes):
        log_likelihood = draw(regression, key, mixes)
        damage(regression)
        return log_likelihood

    return Regression, "draw", damaged_draw


BREAKAGES = {
    "labels do not pull on topics": after_regression(lambda regression: regression.terms.pulls.fill(0)),
    "no quadratic label term": after_regression(lambda regression: regression.terms.row_starts.fill(0)),
    "no Jacobian": (
        priors,
        "log_hyperprior",
        lambda value, shape, scale: (shape - 1) * math.log(value) - value / scale,
    ),
    "tokens counted as tables": (priors, "draw_tables", lambda random, counts, prior: counts.topic_totals),
}


@pytest.mark.parametrize("breakage", first_quick(*BREAKAGES))
def test_a_broken_term_is_noticed(breakage, monkeypatch):
    monkeypatch.setattr(*BREAKAGES[breakage])
    assert largest_drift(300) > LIMIT
