"""Count tables: merging them, summarising them for steps 4 and 5, and drawing the topics φ from them."""

import math

import numpy as np

from sampler.kernels import kernel
from sampler.kernels.draws import gamma, stream_for, uniform
from sampler.kernels.rows import Width, exp, filled, load, maximum, store

_LOWEST_LOG_WEIGHT = -46.0  # 1e-20 of a single token's weight


@kernel
def count_topics(
    starts: np.ndarray, words: np.ndarray, topics: np.ndarray, document_counts: np.ndarray, word_counts: np.ndarray
) -> None:
    """Add every token to its document's and its word's counts."""
    for document in range(len(starts) - 1):
        for token in range(starts[document], starts[document + 1]):
            document_counts[document, topics[token]] += 1
            word_counts[words[token], topics[token]] += 1


@kernel
def merge_tallies(
    width: Width, n_topics: int, first: int, last: int, tallies: np.ndarray, counts: np.ndarray, histogram: np.ndarray
) -> None:
    """Move the threads' tallies of words first:last into `counts`; histogram[c] counts the cells that hold c > 0."""
    for word in range(first, last):
        merged = filled(width, 0.0)
        for thread in range(len(tallies)):
            merged += load(width, tallies[thread], word)
            store(tallies[thread], word, filled(width, 0.0))
        store(counts, word, merged)
    for word in range(np.uint64(first), np.uint64(last)):
        for topic in range(np.uint64(n_topics)):
            count = np.uint32(counts[word, topic])
            histogram[count] += 1


@kernel
def count_documents_above(counts: np.ndarray, above: np.ndarray) -> None:
    """Fill the zeroed above[i, k] with the number of documents that have at least i tokens in topic k."""
    for document in range(len(counts)):
        for topic in range(np.uint64(above.shape[1])):
            above[np.uint32(counts[document, topic]), topic] += 1
    for count in range(len(above) - 1, 0, -1):
        for topic in range(np.uint64(above.shape[1])):
            above[count - 1, topic] += above[count, topic]


@kernel
def draw_word_weights(
    width: Width,
    key: int,
    n_topics: int,
    first: int,
    last: int,
    counts: np.ndarray,
    smoothing: float,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """weights[w, k] ~ Gamma(counts[w, k] + γ) for words first:last, and their sum by topic: φ before it is scaled.

    A shape s below one is drawn as Gamma(s + 1) · U^(1/s), with the powers taken a row at a time in `sums`.
    """
    running = filled(width, 0.0)
    for word in range(np.uint64(first), np.uint64(last)):
        stream = stream_for(key, word)
        for topic in range(np.uint64(n_topics)):
            shape = counts[word, topic] + smoothing
            weights[word, topic], stream = gamma(stream, shape + (shape < 1))
        for topic in range(np.uint64(n_topics)):
            share, stream = uniform(stream)
            sums[topic] = math.log(np.float32(share)) * (counts[word, topic] + smoothing < 1)
        row = load(width, weights, word) * exp(maximum(load(width, sums, 0) * (1 / smoothing), _LOWEST_LOG_WEIGHT))
        store(weights, word, row)
        running += row
    store(sums, 0, running)
