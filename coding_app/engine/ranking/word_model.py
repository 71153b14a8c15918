"""Ridge regression from TF-IDF to each code: one factorisation serves every code."""

from collections.abc import Sequence

import numpy as np

from coding_app.engine.arrays import Floats, Integers, expand_ranges
from coding_app.engine.model import WordModel

PENALTY = 1.0
WORDS_PER_CODE = 150
BLOCK = 500


def word_scores(model: WordModel, words: Integers, tree_size: int) -> Floats:
    distinct, values = _tf_idf(words, model.idf)
    rows, word = expand_ranges(model.starts[distinct], model.starts[distinct + 1])
    return np.bincount(model.nodes[rows], model.weights[rows] * values[word], tree_size).astype(float)


def fit_word_model(documents: Sequence[Integers], labels: Sequence[Integers], vocabulary_size: int) -> WordModel:
    from scipy import linalg, sparse

    def stacked(columns: Sequence[Integers], values: Sequence[Floats], width: int) -> sparse.csr_array:
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        parts = (np.concatenate(values, dtype=np.float32), np.concatenate(columns, dtype=np.int32), starts)
        return sparse.csr_array(parts, shape=(len(columns), width))

    frequencies = np.zeros(vocabulary_size)
    for words in documents:
        frequencies[words] += 1
    idf = (1 + np.log((1 + len(documents)) / (1 + frequencies))).astype(np.float32)
    columns, values = zip(*(_tf_idf(words, idf) for words in documents), strict=True)
    texts = stacked(columns, values, vocabulary_size)
    del columns, values
    nodes = np.unique(np.concatenate(labels))
    targets = stacked(
        [np.searchsorted(nodes, own) for own in labels], [np.ones(len(own)) for own in labels], len(nodes)
    ).tocsc()

    # The same weights come from the documents' Gram matrix or the words': take the smaller.
    by_document = len(documents) <= vocabulary_size
    side = texts if by_document else texts.T.tocsr()
    gram = np.empty((side.shape[0], side.shape[0]), dtype=np.float32, order="F")
    for start in range(0, len(gram), BLOCK // 5):
        gram[:, start : start + BLOCK // 5] = side @ side[start : start + BLOCK // 5].T.toarray()
    gram[np.diag_indices_from(gram)] += PENALTY
    factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)

    kept = min(WORDS_PER_CODE, vocabulary_size)
    word_blocks, weight_blocks = [], []
    for start in range(0, len(nodes), BLOCK):
        block = targets[:, start : start + BLOCK]
        solved = linalg.cho_solve(factor, (block if by_document else texts.T @ block).toarray(), check_finite=False)
        weights = (texts.T @ solved if by_document else solved).T
        strongest = np.argpartition(-np.abs(weights), kept - 1, axis=1)[:, :kept]
        word_blocks.append(strongest.ravel())
        weight_blocks.append(np.take_along_axis(weights, strongest, axis=1).ravel())
    words = np.concatenate(word_blocks)
    order = np.argsort(words, kind="stable")
    return WordModel(
        idf=idf,
        starts=np.searchsorted(words[order], np.arange(vocabulary_size + 1)).astype(np.int32),
        nodes=nodes[order // kept].astype(np.int32),
        weights=np.concatenate(weight_blocks)[order].astype(np.float32),
    )


def _tf_idf(words: Integers, idf: Floats) -> tuple[Integers, Floats]:
    distinct, counts = np.unique(words, return_counts=True)
    values = (1 + np.log(counts, dtype=np.float32)) * idf[distinct]
    return distinct, values / max(np.linalg.norm(values), 1e-9)
