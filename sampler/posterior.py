"""What a fit learned, and prediction from it. numpy only."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sampler.probit import log_cdf
from sampler.tree import LabelTree, as_indices

FORMAT_VERSION = 1
MAX_ITERATIONS = 30
TOLERANCE = 5e-4  # on the largest change in a topic's share of the document
SMALLEST_WEIGHT = 1e-15  # a product of two such is still a normal float32


class Posterior:
    """Posterior means of the topics (`topic_words`, K × V) and of the labels' coefficients.

    `topic_shares` is each topic's share of the training tokens and `topic_prior` is αβ. Unit u of the tree has the
    coefficients `weights[weight_rows[u]]`, so units that were never trained share a row. A `flat` model (sLDA)
    predicts each label on its own and uses the tree only to add labels up.

    The prediction methods take one topic mix, or a matrix with one mix a row. `threshold` is the paper's auxiliary
    threshold τ: a node applies, given its parent, with probability Φ(z̄ᵀη − τ).
    """

    def __init__(
        self,
        *,
        tree: LabelTree,
        topic_words: np.ndarray,
        topic_shares: np.ndarray,
        topic_prior: np.ndarray,
        weights: np.ndarray,
        weight_rows: np.ndarray,
        flat: bool,
    ) -> None:
        self._tree = tree
        self._word_topics = np.ascontiguousarray(topic_words.T, np.float32)
        self.topic_words = self._word_topics.T
        self.topic_shares = topic_shares
        self.topic_prior = topic_prior
        self._weights = np.ascontiguousarray(weights, np.float32)
        self._weight_rows = weight_rows.astype(np.intp)
        self._flat = flat

    @property
    def parents(self) -> np.ndarray:
        return self._tree.parents

    def infer(self, words: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """A document's expected topic mix E[z̄], and the likeliest topic of each token.

        This is the zero-order collapsed variational fixed point (Asuncion et al. 2009) with the topics held
        fixed, so the same words always give the same numbers. An empty document gets the prior mix.
        """
        words = as_indices(words, "word ids", below=len(self._word_topics))
        if not words.size:
            return self.topic_prior / self.topic_prior.sum(), np.zeros(0, np.int32)
        distinct, positions, repeats = np.unique(words, return_inverse=True, return_counts=True)
        repeats = repeats.astype(np.float32)
        likelihood = np.maximum(self._word_topics[distinct], SMALLEST_WEIGHT)
        prior = np.maximum(self.topic_prior, SMALLEST_WEIGHT).astype(np.float32)
        ones = np.ones_like(prior)

        beliefs = likelihood * prior
        beliefs /= (beliefs @ ones)[:, None]
        counts = repeats @ beliefs
        for _ in range(MAX_ITERATIONS):
            np.subtract(counts, beliefs, out=beliefs)  # the other tokens' topic counts
            beliefs += prior
            beliefs *= likelihood
            beliefs /= (beliefs @ ones)[:, None]
            previous, counts = counts, repeats @ beliefs
            if np.abs(counts - previous).max() < TOLERANCE * words.size:
                break
        mix = counts.astype(np.float64)
        return mix / mix.sum(), beliefs.argmax(axis=1).astype(np.int32)[positions]

    def node_proba(self, topic_mix: ArrayLike, threshold: float = 0.0) -> np.ndarray:
        """For every node, the probability that it or anything under it applies. No child exceeds its parent."""
        predict = self._any_label_below if self._flat else self._path_products
        return self._for_each(topic_mix, lambda _, mix: predict(mix, threshold)[: self._tree.n_nodes])

    def label_proba(self, topic_mix: ArrayLike, threshold: float = 0.0) -> np.ndarray:
        """For every node, the probability that it is itself assigned: 0 for an inner node that never was."""
        return self._for_each(topic_mix, lambda _, mix: self._labels(mix, threshold))

    def node_and_label_proba(self, topic_mix: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """`node_proba` and `label_proba`. For one mix, both come from one walk down the tree."""
        mix = self._mixes(topic_mix)
        if self._flat or mix.ndim > 1:
            return self.node_proba(mix), self.label_proba(mix)
        units = self._path_products(mix, 0.0)
        return units[: self._tree.n_nodes], units[self._tree.label_units] * self._tree.is_label

    def label_proba_given(self, topic_mix: ArrayLike, applied_nodes: Sequence[Any] | np.ndarray) -> np.ndarray:
        """`label_proba` when `applied_nodes` (one list for each mix of a batch) and their ancestors are known to apply.

        Each label's path starts below its deepest ancestor that is known to apply, so an applied label gets its
        probability given its parent, not 1.
        """
        applied: Any = [applied_nodes] if np.ndim(topic_mix) == 1 else applied_nodes
        if len(applied) != len(np.atleast_2d(topic_mix)):
            raise ValueError("applied_nodes must hold one list of nodes for each topic mix")
        known = self._tree.with_ancestors
        return self._for_each(topic_mix, lambda index, mix: self._labels(mix, 0.0, known(applied[index])))

    def coefficients(self, nodes: ArrayLike) -> np.ndarray:
        """E[η] of a node, or one row for each of several: how each topic moves it, given that its parent applies."""
        units = as_indices(np.atleast_1d(nodes), "nodes", below=self._tree.n_nodes)
        rows = self._weights[self._weight_rows[self._tree.label_units[units] if self._flat else units]]
        return rows if np.ndim(nodes) else rows[0]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain numeric arrays, fit for `numpy.savez`."""
        return {
            "version": np.array(FORMAT_VERSION),
            "flat": np.array(self._flat),
            "parents": self._tree.parents,
            "inner_labels": self._tree.inner_labels,
            "topic_words": np.ascontiguousarray(self.topic_words),
            "topic_shares": self.topic_shares,
            "topic_prior": self.topic_prior,
            "weights": self._weights,
            "weight_rows": self._weight_rows.astype(np.int32),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Posterior":
        """The inverse of `to_arrays`. Raises ValueError if the arrays do not describe a model."""
        if (version := _checked(arrays, "version", ()).item()) != FORMAT_VERSION:
            raise ValueError(f"the posterior has format {version}, and this version reads format {FORMAT_VERSION}")
        tree = LabelTree(_checked(arrays, "parents", (None,)), _checked(arrays, "inner_labels", (None,)))
        topic_words = _checked(arrays, "topic_words", (None, None))
        n_topics = len(topic_words)
        topic_prior = _checked(arrays, "topic_prior", (n_topics,))
        if not topic_words.size or topic_words.min() < 0 or topic_prior.min() <= 0:
            raise ValueError("topic_words and topic_prior must hold positive weights")
        weights = _checked(arrays, "weights", (None, n_topics))
        return cls(
            tree=tree,
            topic_words=topic_words,
            topic_shares=_checked(arrays, "topic_shares", (n_topics,)),
            topic_prior=topic_prior,
            weights=weights,
            weight_rows=as_indices(_checked(arrays, "weight_rows", (tree.n_units,)), "weight_rows", below=len(weights)),
            flat=bool(_checked(arrays, "flat", ())),
        )

    def _mixes(self, topic_mix: ArrayLike) -> np.ndarray:
        mixes = np.asarray(topic_mix, np.float32)
        if mixes.ndim not in (1, 2) or mixes.shape[-1] != len(self.topic_prior) or not np.isfinite(mixes).all():
            raise ValueError(f"a topic mix must hold {len(self.topic_prior)} finite numbers")
        return mixes

    def _for_each(self, topic_mix: ArrayLike, predict: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
        # One mix at a time: a document's numbers must not depend on the batch that it came in.
        mixes = self._mixes(topic_mix)
        if mixes.ndim == 1:
            return predict(0, mixes)
        result = np.empty((len(mixes), self._tree.n_nodes))
        for index, mix in enumerate(mixes):
            result[index] = predict(index, mix)
        return result

    def _given_parent(self, mix: np.ndarray, threshold: float) -> np.ndarray:
        return np.exp(log_cdf(self._weights @ mix - threshold))[self._weight_rows]

    def _path_products(self, mix: np.ndarray, threshold: float, known: np.ndarray | None = None) -> np.ndarray:
        products = np.append(self._given_parent(mix, threshold), 1.0)
        for units, parents in self._tree.levels:
            products[units] *= products[parents] if known is None else np.maximum(products[parents], known[parents])
        return products

    def _labels(self, mix: np.ndarray, threshold: float, known: np.ndarray | None = None) -> np.ndarray:
        units = self._given_parent(mix, threshold) if self._flat else self._path_products(mix, threshold, known)
        return units[self._tree.label_units] * self._tree.is_label

    def _any_label_below(self, mix: np.ndarray, threshold: float) -> np.ndarray:
        tree = self._tree
        log_none = np.zeros(tree.n_units + 1)
        with np.errstate(divide="ignore"):
            log_none[tree.label_units] = np.log1p(-self._labels(mix, threshold))
        for units, parents in reversed(tree.levels):
            np.add.at(log_none, parents, log_none[units])
        return -np.expm1(log_none)


def _checked(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int | None, ...]) -> np.ndarray:
    """The named array, if it is numeric, finite and of this shape, where None stands for any length."""
    if name not in arrays:
        raise ValueError(f"the posterior lacks the array {name!r}")
    array = np.asarray(arrays[name])
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        raise ValueError(f"the posterior's array {name!r} has the wrong shape, {array.shape}")
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError(f"the posterior's array {name!r} must hold finite numbers")
    return array
