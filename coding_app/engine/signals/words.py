"""Ridge regression from TF-IDF to each code: one factorisation serves every code."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.arrays import (
    Columns,
    Floats,
    Integers,
    group_max,
    sparse_rows,
    top,
)
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal, TrainingChart
from coding_app.terminology import CodeSystem

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PROPOSED = 60
PENALTY = 1.0
WORDS_PER_CODE = 150
BLOCK = 64  # So many columns stay in the cache.
BLAS_BLOCK = 512  # BLAS copies the inverse for each product, so it is given more at a time.
_ONE_GRAM_MATRIX = Lock()  # It can take 400 MB, and BLAS has threads of its own.


@dataclass
class WordModel:
    """A sparse linear model for each code. Word w's weights are at `starts[w]:starts[w + 1]`."""

    idf: NDArray[np.float32]
    starts: NDArray[np.int32]
    nodes: NDArray[np.int32]
    weights: NDArray[np.float32]


class WordSignal(Signal):
    name = "words"
    state_kind = WordModel

    @classmethod
    def agrees_with(cls, resources: None, state: WordModel | None, tree_size: int, vocabulary_size: int) -> bool:
        return state is None or (len(state.starts) == vocabulary_size + 1 and bool(np.all(state.nodes < tree_size)))

    def fit(self, charts: Sequence[TrainingChart], vocabulary_size: int) -> WordModel:
        with _ONE_GRAM_MATRIX:
            return fit_word_model(
                [chart.words for chart in charts], [chart.labels for chart in charts], vocabulary_size
            )

    def read(self, fit: Fit, chart: ObservedChart) -> Opinion:
        return _WordOpinion(self.system, fit, word_scores(fit.states[self.name], chart.words, len(self.system)))


@dataclass
class _WordOpinion(Opinion):
    system: CodeSystem
    fit: Fit
    scores: Floats  # For every node.

    def proposals(self) -> Integers:
        return top(self.scores, PROPOSED)

    def features(self, nodes: Integers) -> Columns:
        scores = self.scores[nodes]
        frequencies = (self.fit.code_counts[nodes] + 1) / (self.fit.charts + 1)
        _, category = np.unique(self.system.categories[nodes], return_inverse=True)
        return {
            "word_score": scores,
            "word_lift": scores / np.sqrt(frequencies),
            "word_category": self.system.category_sums(self.scores, nodes),
            "word_margin": scores - group_max(category, scores, len(nodes))[category],
        }


def word_scores(model: WordModel, words: Integers, tree_size: int) -> Floats:
    distinct, values = _tf_idf(words, model.idf)
    return kernels.sum_sparse_rows(
        model.starts, model.nodes, model.weights, distinct.astype(np.int32), values, tree_size
    )


def fit_word_model(documents: Sequence[Integers], labels: Sequence[Integers], vocabulary_size: int) -> WordModel:
    frequencies = np.zeros(vocabulary_size)
    for words in documents:
        frequencies[words] += 1
    idf = (1 + np.log((1 + len(documents)) / (1 + frequencies))).astype(np.float32)
    texts = sparse_rows((_tf_idf(words, idf) for words in documents), int(frequencies.sum()), vocabulary_size)
    by_word = texts.T.tocsr()
    nodes = np.unique(np.concatenate(labels))
    marks = ((np.searchsorted(nodes, own), np.ones(len(own))) for own in labels)
    by_code = sparse_rows(marks, sum(map(len, labels)), len(nodes)).T.tocsr()

    # The same weights come from the documents' Gram matrix or the words': take the smaller.
    by_document = len(documents) <= vocabulary_size
    inverse = _inverse_gram(texts if by_document else by_word)
    kept = min(WORDS_PER_CODE, vocabulary_size)
    word_blocks, weight_blocks = [], []
    step = BLOCK if by_document else BLAS_BLOCK
    for start in range(0, len(nodes), step):
        block = by_code[start : start + step]
        if by_document:
            weights = _product(by_word, (block @ inverse).T).T.copy()
        else:
            weights = (block @ texts).toarray() @ inverse
        strongest = np.argpartition(-np.abs(weights), kept - 1, axis=1)[:, :kept]
        word_blocks.append(strongest.flatten())
        weight_blocks.append(np.take_along_axis(weights, strongest, axis=1).ravel())
    words = np.concatenate(word_blocks)
    order = np.argsort(words, kind="stable")
    return WordModel(
        idf=idf,
        starts=np.searchsorted(words[order], np.arange(vocabulary_size + 1)).astype(np.int32),
        nodes=nodes[order // kept].astype(np.int32),
        weights=np.concatenate(weight_blocks)[order].astype(np.float32),
    )


def _inverse_gram(rows: "csr_array") -> Floats:
    """The inverse of XXᵀ plus the penalty. All is done within the one large array."""
    from scipy.linalg import cho_factor, lapack

    size = rows.shape[0]
    gram = np.zeros((size, size), dtype=np.float32)
    for start in range(0, size, BLOCK):  # LAPACK reads one triangle, and fills one.
        gram[start:, start : start + BLOCK] = _product(rows, rows[start : start + BLOCK].T.toarray(order="C"), start)
    gram[np.diag_indices(size)] += PENALTY
    factor, _ = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    inverse: Floats = lapack.spotri(factor, overwrite_c=True)[0].T
    for row in range(size):
        inverse[row, row:] = inverse[row:, row]
    return inverse


def _product(sparse: "csr_array", dense: Floats, first_row: int = 0) -> Floats:
    return kernels.sparse_times_dense(
        sparse.indptr[first_row:], sparse.indices, sparse.data, np.ascontiguousarray(dense)
    )


def _tf_idf(words: Integers, idf: Floats) -> tuple[Integers, Floats]:
    distinct, counts = np.unique(words, return_counts=True)
    values = (1 + np.log(counts, dtype=np.float32)) * idf[distinct]
    return distinct, values / max(np.linalg.norm(values), 1e-9)
