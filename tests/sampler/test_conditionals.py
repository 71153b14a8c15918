"""Each compiled step against the plain formula, on random states."""

import numpy as np
import pytest
from numba import njit
from scipy import special, stats

from sampler.kernels import draws
from sampler.kernels.rows import LANES
from sampler.priors import draw_tables, log_topics, log_words_given_topics
from tests.sampler import reference

N_WORDS = 40
PARENTS = [-1, -1, -1, *[0] * 40, 1, 1, 3, 3, 3, 43, 43]


@njit
def uniforms_of(key, document, count):
    values = np.empty(count, np.float32)
    stream = draws.stream_for(key, document)
    for index in range(count):
        values[index], stream = draws.uniform32(stream)
    return values


def random_chain(random, lengths, **options):
    documents = [random.integers(N_WORDS, size=length) for length in lengths]
    labels = [random.choice(len(PARENTS), random.integers(4), replace=False) for _ in lengths]
    return documents, labels, *reference.make_chain(PARENTS, documents, labels, N_WORDS, **options)


def worst_disagreement(n_topics, lengths, inference, absent_labels, conditional=reference.topic_conditional):
    """Replay a real topic step. Each token's random number must fall in its topic's share under equation 1."""
    random = np.random.default_rng(0)
    documents, labels, chain, pairs = random_chain(
        random, lengths, n_topics=n_topics, inference=inference, absent_labels=absent_labels
    )
    regression, assignments, priors = chain.regression, chain.assignments, chain.priors
    priors.log_beta = np.log(random.dirichlet(np.ones(n_topics)))
    regression.coefficients[:, :n_topics] = random.normal(-1, 2.5, (pairs.n_rows + 1, n_topics))
    regression.sum_grams()
    label_terms = []
    for document, nodes in enumerate(labels):
        rows = pairs.unit_rows[reference.active_labels(PARENTS, nodes, absent_labels)]
        coefficients = regression.coefficients[rows, :n_topics].astype(float)
        auxiliaries = random.normal(-1, 1.5, len(rows))
        regression.terms.pulls[0, document, :n_topics] = auxiliaries @ coefficients
        label_terms.append((coefficients, auxiliaries))
    ends = np.cumsum(lengths)[:-1]
    before = np.split(assignments.topics.copy(), ends)
    word_counts = assignments.word_counts[:, :n_topics].astype(float)

    assignments.draw(1, 2, priors, regression.terms)

    after, weights = np.split(assignments.topics, ends), assignments._word_weights[:, :n_topics].astype(float)
    pick_order = np.argsort(np.arange(n_topics) % LANES, kind="stable")
    worst = 0.0
    for document in np.argsort(-np.array(lengths), kind="stable"):
        counts = np.bincount(before[document], minlength=n_topics)
        uniforms = uniforms_of(2, document, lengths[document])
        for word, old, new, uniform in zip(
            documents[document], before[document], after[document], uniforms, strict=True
        ):
            counts[old] -= 1
            word_counts[word, old] -= 1
            smoothed = word_counts + priors.gamma if inference == "collapsed" else weights
            shares = conditional(
                counts, priors.topic_prior, smoothed[word] / smoothed.sum(axis=0), *label_terms[document]
            )
            upper = np.cumsum(shares[pick_order])[pick_order == new].item()
            worst = max(worst, uniform - upper, upper - shares[new] - uniform)
            counts[new] += 1
            word_counts[word, new] += 1
        np.testing.assert_allclose(assignments.mixes[document, :n_topics] * lengths[document], counts, rtol=1e-6)
    np.testing.assert_array_equal(assignments.word_counts[:, :n_topics], word_counts)
    return worst


# Short documents are drawn in log space, and longer ones in pairs, with what is left of the longer drawn alone.
LENGTHS = [0, 1, 2, *range(3, 150, 4), *[4, 9] * 30, 700]


@pytest.mark.parametrize("absent_labels", ["negative", "unobserved"])
@pytest.mark.parametrize("inference", ["explicit", "collapsed"])
@pytest.mark.parametrize("n_topics", [5, 16, 50])
def test_the_topic_step_draws_from_equation_1(n_topics, inference, absent_labels):
    assert worst_disagreement(n_topics, LENGTHS, inference, absent_labels) < 2e-5


def test_the_replay_notices_coefficients_that_are_one_percent_out():
    def slightly_wrong(counts, prior, word_term, coefficients, auxiliaries):
        return reference.topic_conditional(counts, prior, word_term, 1.01 * coefficients, auxiliaries)

    assert worst_disagreement(5, LENGTHS, "explicit", "negative", slightly_wrong) > 1e-3


@pytest.mark.parametrize(
    ("n_topics", "n_documents"), [(50, 1), (50, 20), (50, 40), (50, 300), (16, 9), (16, 70), (5, 9)]
)
def test_auxiliaries_and_coefficients_follow_their_conditionals(n_topics, n_documents):
    random, n_labels, mu, sigma = np.random.default_rng(1), 6, -0.7, 8.0
    applies = random.random((n_documents, n_labels)) < 0.3
    labels = [np.flatnonzero(row) for row in applies]
    chain, _ = reference.make_chain(
        [-1] * n_labels, [[0]] * n_documents, labels, 1, n_topics=n_topics, mu=mu, sigma=sigma
    )
    regression = chain.regression
    chain.assignments.mixes[:, :n_topics] = random.dirichlet(np.full(n_topics, 0.1), n_documents)
    mixes = chain.assignments.mixes[:, :n_topics].astype(float)
    signs, quantiles, whitened = np.where(applies, 1, -1), [], []
    for key in range(300):
        margins = signs * (mixes @ regression.coefficients[:n_labels, :n_topics].T)
        regression.terms.pulls[:] = 0
        log_likelihood = regression.draw(key, chain.assignments.mixes)
        auxiliaries = regression._scratch[0].auxiliaries.reshape(n_documents, n_labels).astype(float)
        coefficients = regression.coefficients[:n_labels, :n_topics]
        mean, precision = reference.coefficient_conditional(mixes, auxiliaries, mu, sigma)
        whitened.append((coefficients - mean.T) @ np.linalg.cholesky(precision))
        quantiles.append(special.ndtr(margins - signs * auxiliaries) / special.ndtr(margins))
        np.testing.assert_allclose(regression.terms.pulls[0, :, :n_topics], auxiliaries @ coefficients, atol=1e-3)
        assert log_likelihood == pytest.approx(special.log_ndtr(margins).sum(), rel=0.03, abs=0.05)
    whitened = np.concatenate(whitened)
    assert stats.kstest(np.ravel(quantiles), "uniform").pvalue > 1e-3
    assert stats.kstest(whitened.ravel(), "norm").pvalue > 1e-3
    assert np.abs(whitened.T @ whitened / len(whitened) - np.eye(n_topics)).max() < 0.13


def test_the_count_summary_gives_the_textbook_likelihoods_and_table_counts():
    random = np.random.default_rng(2)
    _, _, chain, _ = random_chain(random, [0, 1, 30, 30, 80, 7], n_topics=5, method="lda")
    summary = chain.assignments.draw(1, 2, chain.priors, chain.regression.terms)
    by_document = chain.assignments.document_counts[:, :5].astype(int)
    by_topic = chain.assignments.word_counts[:, :5].astype(int).T
    beta = random.dirichlet(np.ones(5))

    def log_dirichlet_multinomial(counts, prior):
        cells = special.gammaln(counts + prior) - special.gammaln(prior)
        return cells.sum() - (special.gammaln(counts.sum(axis=1) + prior.sum()) - special.gammaln(prior.sum())).sum()

    assert log_topics(summary, 3.0, np.log(beta)) == pytest.approx(log_dirichlet_multinomial(by_document, 3 * beta))
    assert log_words_given_topics(summary, 0.3) == pytest.approx(
        log_dirichlet_multinomial(by_topic, np.full(N_WORDS, 0.3))
    )
    expected_tables = (3 * beta * (special.digamma(3 * beta + by_document) - special.digamma(3 * beta))).sum(axis=0)
    tables = np.mean([draw_tables(random, summary, 3 * beta) for _ in range(2_000)], axis=0)
    np.testing.assert_allclose(tables, expected_tables, atol=0.2)
