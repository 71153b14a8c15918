"""One Markov chain: its state, a sweep, and the running sums that become the posterior."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from sampler.assignments import Assignments
from sampler.kernels.topics import Corpus
from sampler.pairs import ActivePairs
from sampler.posterior import Posterior
from sampler.priors import Priors
from sampler.regression import Regression
from sampler.settings import Settings
from sampler.threads import Threads
from sampler.tree import LabelTree


class Chain:
    """Sweep n draws all its randomness from (seed, n), so a saved chain needs no generator state."""

    def __init__(
        self,
        tree: LabelTree,
        corpus: Corpus,
        n_words: int,
        pairs: ActivePairs,
        settings: Settings,
        seed: int,
        threads: Threads,
    ) -> None:
        self._tree, self._pairs, self._settings, self.seed = tree, pairs, settings, seed
        n_topics, self._n_documents = settings.n_topics, len(corpus.starts) - 1
        self.trace: list[float] = []
        self.priors = Priors(settings.alpha, settings.alpha_prime, settings.gamma, np.full(n_topics, -np.log(n_topics)))
        self.regression = Regression(pairs, self._n_documents, settings, threads)
        self.assignments = Assignments(corpus, n_words, settings, threads)
        self.assignments.assign(self._random(0).integers(n_topics, size=len(corpus.words), dtype=np.uint16))

        self._label_terms = self.regression.terms
        if settings.method == "lda-regression":
            nothing = np.zeros(self._n_documents + 1, np.int64)
            self._label_terms = self._label_terms._replace(gram_starts=nothing, row_starts=nothing)
        self._sums = {
            "word_counts": np.zeros(self.assignments.word_counts.shape),
            "coefficients": np.zeros_like(self.regression.coefficients),
            "topic_prior": np.zeros(n_topics),
            "gamma": np.zeros(()),
        }

    def sweep(self) -> None:
        """Steps 1 to 5. Appends log p(words, z, labels | η, α, β, γ) to the trace."""
        settings, done = self._settings, len(self.trace)
        random = self._random(done + 1)
        label_key, word_key, token_key = random.integers(2**63, size=3).tolist()
        keep = done % settings.n_sweeps >= settings.burn_in
        two_stages = settings.method == "lda-regression"
        second_stage = two_stages and done >= settings.n_sweeps
        log_likelihood = 0.0

        if second_stage or not two_stages:
            log_likelihood += self.regression.draw(label_key, self.assignments.mixes)
            if keep:
                self._sums["coefficients"] += self.regression.coefficients
        if second_stage:
            log_likelihood += self.trace[settings.n_sweeps - 1]
        else:
            counts = self.assignments.draw(word_key, token_key, self.priors, self._label_terms)
            self.priors.draw_proportions(random, counts)
            if settings.hyperprior:
                self.priors.draw_concentrations(random, counts, settings.hyperprior)
            log_likelihood += self.priors.log_likelihood(counts)
            if keep:
                self._sums["word_counts"] += self.assignments.word_counts
                self._sums["topic_prior"] += self.priors.topic_prior
                self._sums["gamma"] += self.priors.gamma
        self.trace.append(log_likelihood)

    def state(self) -> dict[str, np.ndarray]:
        priors = self.priors
        return {
            "seed": np.array(self.seed),
            "trace": np.array(self.trace),
            "topics": self.assignments.topics,
            "coefficients": self.regression.coefficients,
            "concentrations": np.array([priors.alpha, priors.alpha_prime, priors.gamma]),
            "log_beta": priors.log_beta,
            **{f"sum_of_{name}": total for name, total in self._sums.items()},
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.seed, self.trace = int(state["seed"]), state["trace"].tolist()
        self.assignments.assign(state["topics"])
        self.regression.coefficients[:] = state["coefficients"]
        alpha, alpha_prime, gamma = state["concentrations"].tolist()
        self.priors = Priors(alpha, alpha_prime, gamma, state["log_beta"])
        self._sums = {name: state[f"sum_of_{name}"] for name in self._sums}

    def posterior(self) -> Posterior:
        """The means over the sweeps after burn-in."""
        settings, tree, pairs = self._settings, self._tree, self._pairs
        means = {name: total / (settings.n_sweeps - settings.burn_in) for name, total in self._sums.items()}
        counts = means["word_counts"][:, : settings.n_topics].T
        smoothed = counts + means["gamma"]
        weights = means["coefficients"][:, : settings.n_topics]
        rows = pairs.unit_rows.copy()
        weights[-1] = settings.mu
        if settings.method == "slda":
            # No parent holds an unseen label down here, so the unseen labels share one chance in D + 2.
            n_unseen = max(int(tree.is_label.sum()) - pairs.n_rows, 1)
            weights[-1] = ndtri(1 / ((self._n_documents + 2) * n_unseen))
        elif settings.centre_on_parent:
            for units, parents in tree.levels:
                rows[units] = np.where(rows[units] == pairs.n_rows, rows[parents], rows[units])
        return Posterior(
            tree=tree,
            topic_words=smoothed / smoothed.sum(axis=1, keepdims=True),
            topic_shares=counts.sum(axis=1) / counts.sum(),
            topic_prior=means["topic_prior"],
            weights=weights,
            weight_rows=rows[:-1],
            flat=settings.method == "slda",
        )

    def _random(self, sweep: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, sweep])
