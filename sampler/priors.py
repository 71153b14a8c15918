"""Steps 4 and 5 of a sweep: the global topic proportions β, and the concentrations α, α′ and γ."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

STEP_SIZES = (0.5, 0.1, 0.02)  # of log-scale proposals: wide for small corpora, narrow for large ones
TINY = 1e-300


class CountSummary(NamedTuple):
    """All that these steps need of z. It grows with the longest document, not with the corpus."""

    n_words: int
    topic_totals: np.ndarray
    lengths: tuple[np.ndarray, np.ndarray]  # each document length, and how many documents have it
    word_cells: tuple[np.ndarray, np.ndarray]  # each word-topic count above zero, and how many cells hold it
    arrivals: tuple[np.ndarray, np.ndarray, np.ndarray]  # k, i, and how many documents have over i tokens in topic k


def _log_rising(start: float, steps: np.ndarray) -> np.ndarray:
    return gammaln(start + steps) - math.lgamma(start)


def log_words_given_topics(counts: CountSummary, gamma: float) -> float:
    """log p(w | z, γ), with φ integrated out."""
    values, cells = counts.word_cells
    return float(
        (cells * _log_rising(gamma, values)).sum() - _log_rising(counts.n_words * gamma, counts.topic_totals).sum()
    )


def log_topics(counts: CountSummary, alpha: float, log_beta: np.ndarray) -> float:
    """log p(z | α, β), with θ integrated out."""
    topics, earlier, documents = counts.arrivals
    lengths, repeats = counts.lengths
    prior = np.maximum(alpha * np.exp(log_beta), TINY)
    return float((documents * np.log(prior[topics] + earlier)).sum() - (repeats * _log_rising(alpha, lengths)).sum())


def log_proportions(log_beta: np.ndarray, alpha_prime: float) -> float:
    """log p(β | α′)."""
    n_topics = len(log_beta)
    return (
        math.lgamma(n_topics * alpha_prime) - n_topics * math.lgamma(alpha_prime) + (alpha_prime - 1) * log_beta.sum()
    )


def log_hyperprior(value: float, shape: float, scale: float) -> float:
    """The Gamma density of log(value), up to a constant. The Jacobian turns the power shape − 1 into shape."""
    return shape * math.log(value) - value / scale


def draw_tables(random: np.random.Generator, counts: CountSummary, topic_prior: np.ndarray) -> np.ndarray:
    """Σ_d m_dk, the paper's equation 5. Documents share each Bernoulli's odds, so their sum is one binomial."""
    topics, earlier, documents = counts.arrivals
    tables = random.binomial(documents, topic_prior[topics] / (topic_prior[topics] + earlier))
    return np.bincount(topics, tables, len(topic_prior))


def _metropolis(
    random: np.random.Generator, value: float, log_likelihood: Callable[[float], float], hyperprior: tuple[float, float]
) -> float:
    density = log_likelihood(value) + log_hyperprior(value, *hyperprior)
    for step in STEP_SIZES:
        proposal = value * math.exp(step * random.standard_normal())
        proposed_density = log_likelihood(proposal) + log_hyperprior(proposal, *hyperprior)
        if density - proposed_density < random.standard_exponential():
            value, density = proposal, proposed_density
    return value


@dataclass
class Priors:
    alpha: float
    alpha_prime: float
    gamma: float
    log_beta: np.ndarray  # in logs, because an unused topic's share can underflow

    @property
    def topic_prior(self) -> np.ndarray:
        return np.maximum(self.alpha * np.exp(self.log_beta), TINY)

    def draw_proportions(self, random: np.random.Generator, counts: CountSummary) -> None:
        shapes = draw_tables(random, counts, self.topic_prior) + self.alpha_prime
        log_gammas = np.log(random.standard_gamma(shapes + 1)) - random.standard_exponential(len(shapes)) / shapes
        self.log_beta = log_gammas - np.logaddexp.reduce(log_gammas)

    def draw_concentrations(
        self, random: np.random.Generator, counts: CountSummary, hyperprior: tuple[float, float]
    ) -> None:
        self.alpha = _metropolis(random, self.alpha, lambda x: log_topics(counts, x, self.log_beta), hyperprior)
        self.alpha_prime = _metropolis(
            random, self.alpha_prime, lambda x: log_proportions(self.log_beta, x), hyperprior
        )
        self.gamma = _metropolis(random, self.gamma, lambda x: log_words_given_topics(counts, x), hyperprior)

    def log_likelihood(self, counts: CountSummary) -> float:
        return log_words_given_topics(counts, self.gamma) + log_topics(counts, self.alpha, self.log_beta)
