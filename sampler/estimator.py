"""The estimator: scikit-learn's conventions round one Gibbs chain."""

import inspect
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import fields
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sampler.chain import Chain
from sampler.checkpoint import Checkpoint
from sampler.kernels.topics import Corpus
from sampler.pairs import ActivePairs
from sampler.posterior import Posterior
from sampler.settings import Settings
from sampler.threads import Threads, available_cores
from sampler.tree import LabelTree, as_indices

TOKENS_PER_THREAD = 20_000  # with fewer, handing work to a thread costs more than it saves


class HSLDA:
    """Hierarchically supervised latent Dirichlet allocation, fitted by Gibbs sampling.

    Args:
        parents: each node's parent, or -1 at the top level.
        n_topics: K.
        n_sweeps: the length of the chain, burn-in included.
        burn_in: sweeps left out of the posterior means; half of them by default.
        mu, sigma: the mean and the variance of each coefficient's prior.
        absent_labels: "negative" reads an absent child of an applied parent as a known no; "unobserved", the
            paper's reading, as unknown.
        method: "hslda"; "slda", which ignores the tree; "lda-regression", which runs `n_sweeps` of LDA and then
            `n_sweeps` of the regressions; or "lda", which ignores the labels.
        inference: "explicit" draws the topics φ, so that threads can share the documents exactly; "collapsed"
            integrates them out, as the paper does, and draws the tokens' topics on one thread.
        centre_on_parent: centre each label's prior on its parent's coefficients, and only the top level's on `mu`.
        alpha, alpha_prime, gamma: where the concentrations of θ, β and φ start.
        hyperprior: the shape and scale of their Gamma prior, or None to hold them fixed.
        n_threads: all cores by default. It never changes the result.
        random_state: a seed. The same seed and data give the same result.
        checkpoint_seconds: how often `fit` saves its checkpoint.

    Attributes:
        posterior_: the fitted `Posterior`.
        trace_: the log-likelihood after each sweep.
    """

    posterior_: Posterior
    trace_: np.ndarray

    def __init__(
        self,
        parents: ArrayLike,
        *,
        n_topics: int = 50,
        n_sweeps: int = 300,
        burn_in: int | None = None,
        mu: float = -1.0,
        sigma: float = 10.0,
        absent_labels: str = "negative",
        method: str = "hslda",
        inference: str = "explicit",
        centre_on_parent: bool = False,
        alpha: float = 5.0,
        alpha_prime: float = 1.0,
        gamma: float = 0.1,
        hyperprior: tuple[float, float] | None = (1.0, 1000.0),
        n_threads: int | None = None,
        random_state: int | None = None,
        checkpoint_seconds: float = 20.0,
    ) -> None:
        self.parents = parents
        self.n_topics = n_topics
        self.n_sweeps = n_sweeps
        self.burn_in = burn_in
        self.mu = mu
        self.sigma = sigma
        self.absent_labels = absent_labels
        self.method = method
        self.inference = inference
        self.centre_on_parent = centre_on_parent
        self.alpha = alpha
        self.alpha_prime = alpha_prime
        self.gamma = gamma
        self.hyperprior = hyperprior
        self.n_threads = n_threads
        self.random_state = random_state
        self.checkpoint_seconds = checkpoint_seconds

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, as scikit-learn's `clone` expects them."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"HSLDA has no setting {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    def fit(
        self,
        documents: Sequence[ArrayLike],
        labels: Sequence[ArrayLike] | None = None,
        *,
        n_words: int | None = None,
        progress: Callable[[int, int, float], object] | None = None,
        checkpoint: Path | None = None,
    ) -> Self:
        """Fit to documents (arrays of word ids) and their labels (lists of nodes, without their ancestors).

        `progress(sweeps_done, n_sweeps, log_likelihood)` is called after each sweep, and may raise to cancel.
        With `checkpoint`, the chain is saved there as it runs, and a later fit of the same data and settings
        resumes from it to the same result. The file is the caller's to delete.
        """
        settings = self._settings()
        if labels is None and self.method != "lda":
            raise ValueError(f"the method {self.method!r} needs labels")
        if labels is not None and len(labels) != len(documents):
            raise ValueError(f"there are {len(documents)} documents but {len(labels)} lists of labels")
        corpus = Corpus(*_end_to_end(documents, "word ids", 2**31 if n_words is None else n_words))
        if not corpus.words.size:
            raise ValueError("the documents hold no words")
        n_words = n_words or int(corpus.words.max()) + 1
        label_starts, nodes = _end_to_end(() if labels is None else labels, "labels", int(np.size(self.parents)))
        tree = LabelTree(self.parents, nodes)
        labelled = np.repeat(np.arange(len(label_starts) - 1), np.diff(label_starts))
        pairs = ActivePairs(tree, labelled, nodes, np.diff(corpus.starts) > 0, settings)

        saved = None
        if checkpoint is not None:
            description = f"{settings} {self.random_state} {n_words}"
            saved = Checkpoint(Path(checkpoint), description, [tree.parents, *corpus, label_starts, nodes])
        seed = secrets.randbits(63) if self.random_state is None else int(self.random_state)
        n_threads = self.n_threads or min(available_cores(), 1 + len(corpus.words) // TOKENS_PER_THREAD)
        with closing(Threads(n_threads)) as threads:
            chain = Chain(tree, corpus, n_words, pairs, settings, seed, threads)
            self._run(chain, settings.total_sweeps, progress, saved)
        self.posterior_, self.trace_ = chain.posterior(), np.array(chain.trace)
        return self

    def transform(self, documents: Iterable[ArrayLike]) -> np.ndarray:
        """Each document's expected topic mix, documents × topics."""
        if not hasattr(self, "posterior_"):
            raise ValueError("this HSLDA has not been fitted yet")
        mixes = [self.posterior_.infer(words)[0] for words in documents]
        return np.reshape(mixes, (-1, len(self.posterior_.topic_prior)))

    def predict_proba(self, documents: Iterable[ArrayLike], threshold: float = 0.0) -> np.ndarray:
        """The probability that each node, or anything under it, applies: documents × nodes."""
        mixes = self.transform(documents)
        return self.posterior_.node_proba(mixes, threshold)

    def _settings(self) -> Settings:
        if self.n_threads is not None and (not isinstance(self.n_threads, Integral) or self.n_threads < 1):
            raise ValueError("n_threads must be a whole number of at least 1")
        seed = self.random_state
        if seed is not None and (not isinstance(seed, Integral) or not 0 <= seed < 2**64):
            raise ValueError("random_state must be a whole number from 0 to 2**64 - 1")
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Settings)}
        values |= {name: float(values[name]) for name in ("mu", "sigma", "alpha", "alpha_prime", "gamma")}
        if self.burn_in is None:
            values["burn_in"] = self.n_sweeps // 2
        return Settings(**values)

    def _run(
        self,
        chain: Chain,
        n_sweeps: int,
        progress: Callable[[int, int, float], object] | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        if checkpoint and (state := checkpoint.load()):
            chain.restore(state)
        saved_at = time.monotonic()
        while len(chain.trace) < n_sweeps:
            chain.sweep()
            if checkpoint and time.monotonic() - saved_at >= self.checkpoint_seconds:
                checkpoint.save(chain.state())
                saved_at = time.monotonic()
            if progress:
                progress(len(chain.trace), n_sweeps, chain.trace[-1])


def _end_to_end(lists: Iterable[ArrayLike], name: str, below: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each list starts, and all their values in one array."""
    arrays = [as_indices(values, name, below=below) for values in lists]
    return np.cumsum([0, *map(len, arrays)]), np.concatenate([np.zeros(0, np.int32), *arrays])
