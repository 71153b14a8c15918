import numpy as np
import pytest
from numba import njit
from scipy import special, stats

from sampler.kernels import draws, rows
from sampler.kernels.counts import draw_word_weights
from sampler.probit import log_cdf

SIGNIFICANCE = 1e-3


@njit
def sample(count, mean, shape):
    values = np.empty((3, count))
    stream = draws.stream_for(1, 2)
    for index in range(count):
        values[0, index], stream = draws.normal(stream)
        values[1, index], stream = draws.positive_normal(stream, mean)
        values[2, index], stream = draws.gamma(stream, shape)
    return values


@pytest.mark.parametrize("mean", [0.0, 3.0, -3.0, 10.0, -10.0, -0.5, -0.71, -40.0])
def test_the_truncated_normal_matches_scipy(mean):
    values = sample(50_000, mean, 1.0)[1]
    assert values.min() > 0
    assert stats.kstest(values, stats.truncnorm(-mean, np.inf, loc=mean).cdf).pvalue > SIGNIFICANCE


def test_the_normal_is_right_in_the_body_and_in_both_tails():
    values = sample(3_000_000, 0.0, 1.0)[0]
    edges = np.array([-np.inf, *np.linspace(-4.25, 4.25, 69), np.inf])
    expected = np.diff(special.ndtr(edges)) * len(values)
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("shape", [1.0, 1.02, 7.5, 40_000.0])
def test_the_gamma_matches_scipy(shape):
    assert stats.kstest(sample(50_000, 0.0, shape)[2], stats.gamma(shape).cdf).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(("n_topics", "smoothing"), [(5, 0.2), (50, 0.2), (50, 1.0), (5, 2.5)])
def test_word_weights_are_gamma_draws_from_the_counts(n_topics, smoothing):
    width, n_words = rows.width_for(n_topics), 4_000
    counts, weights = rows.zero_rows(width, 2, n_words)
    counts[:, :n_topics] = np.random.default_rng(0).choice([0, 0, 0, 1, 2, 300], (n_words, n_topics))
    sums = rows.zero_rows(width, 1)[0]
    draw_word_weights(width, 3, n_topics, 0, n_words, counts, smoothing, weights, sums)
    quantiles = stats.gamma(counts[:, :n_topics] + smoothing).cdf(weights[:, :n_topics])
    assert stats.kstest(quantiles.ravel(), "uniform").pvalue > SIGNIFICANCE
    assert np.abs(np.corrcoef(quantiles.T) - np.eye(n_topics)).max() < 0.08
    assert not weights[:, n_topics:].any()
    np.testing.assert_allclose(sums, weights.sum(axis=0), rtol=1e-4)


@njit
def exponentiate_and_pick(width, table, picks):
    weights = rows.exp(rows.load(width, table, 0))
    rows.store(table, 1, weights)
    for index in range(len(picks)):
        picks[index] = rows.pick(weights, np.float32((index + 0.5) / len(picks)))


@pytest.mark.parametrize("n_lanes", [16, 48])
def test_rows_exponentiate_and_pick_as_numpy_would(n_lanes):
    width = rows.width_for(n_lanes)
    table, picks = rows.zero_rows(width, 2), np.zeros(100_000, np.int64)
    for low, high in [(rows.LOWEST_EXPONENT, 80), (-3, 1)]:
        table[0] = np.random.default_rng(0).uniform(low, high, n_lanes)
        exponentiate_and_pick(width, table, picks)
        np.testing.assert_allclose(table[1], np.exp(table[0].astype(float)), rtol=1e-6)
        np.testing.assert_allclose(
            np.bincount(picks, minlength=n_lanes) / len(picks), special.softmax(table[0]), atol=2e-5
        )


def test_the_probit_table_matches_scipy():
    scores = np.linspace(-37, 12, 20_011)
    np.testing.assert_allclose(log_cdf(scores), special.log_ndtr(scores), atol=2e-6, rtol=0)
