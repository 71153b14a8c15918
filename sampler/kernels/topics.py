"""Step 3: each token's topic, from the paper's equation 1.

With G = Σ ηηᵀ and b = Σ aη over a document's active labels, N its length and c its topic counts without the token,
the labels multiply topic k's weight by exp(b_k/N − (Gc)_k/N² − G_kk/2N²). Moving a token changes that by one row
of G, so a token costs O(K) however many labels there are. A row of G is summed only when a token needs it.
"""

from typing import NamedTuple

import numpy as np

from sampler.kernels import helper, inlined, kernel
from sampler.kernels.draws import stream_for, uniform32
from sampler.kernels.rows import (
    Row,
    Width,
    exp,
    filled,
    largest,
    load,
    one_hot,
    pick,
    prefetch,
    store,
    zero_rows,
)

WEIGHT_SCALE = 2.0**60  # centres products of small probabilities in float32's range
# No label exponent can move by more than 2·max(G)/N within a document. Up to this, a running product is safe.
_SAFE_CURVATURE = 12.0
_AHEAD = 6


class Corpus(NamedTuple):
    starts: np.ndarray  # document d is the tokens starts[d]:starts[d + 1]
    words: np.ndarray


class LabelTerms(NamedTuple):
    """What the labels ask of each document. Its G is a sum of ready-made `grams` and of single coefficient rows."""

    gram_starts: np.ndarray
    gram_numbers: np.ndarray
    row_starts: np.ndarray
    row_numbers: np.ndarray
    grams: np.ndarray
    coefficients: np.ndarray
    pulls: np.ndarray  # b, in shards that this step adds up and clears


class WordTerms(NamedTuple):
    """Explicit: a word's weights are `rows[word] * per_topic`. Collapsed: `rows` and `per_topic` are live counts."""

    collapsed: bool
    rows: np.ndarray
    per_topic: np.ndarray
    gamma: float


class TopicScratch(NamedTuple):
    ready: np.ndarray
    curvature: np.ndarray  # rows of G/N²
    leaving: np.ndarray  # exp of them
    joining: np.ndarray  # exp of minus them
    tally: np.ndarray  # this thread's word-topic counts

    @classmethod
    def allocate(cls, width: Width, n_topics: int, tally: np.ndarray) -> "TopicScratch":
        curvature, leaving, joining = zero_rows(width, 3, n_topics)
        return cls(np.zeros(n_topics, bool), curvature, leaving, joining, tally)


@inlined
def _sum_of_grams(width: Width, labels: LabelTerms, document: int, row: int) -> Row:
    result = filled(width, 0.0)
    rows_per_gram = labels.grams.shape[1]
    for entry in range(labels.gram_starts[document], labels.gram_starts[document + 1]):
        result += load(width, labels.grams, labels.gram_numbers[np.uint64(entry)] * rows_per_gram + row)
    return result


@helper
def _tabulate(
    width: Width, labels: LabelTerms, document: int, length: int, topic: int, in_logs: bool, scratch: TopicScratch
) -> None:
    row = _sum_of_grams(width, labels, document, topic)
    for entry in range(labels.row_starts[document], labels.row_starts[document + 1]):
        number = np.uint64(labels.row_numbers[np.uint64(entry)])
        row += load(width, labels.coefficients, number) * labels.coefficients[number, np.uint64(topic)]
    row *= 1 / (length * length)
    store(scratch.curvature, topic, row)
    if not in_logs:
        growth = exp(row)
        store(scratch.leaving, topic, growth)
        store(scratch.joining, topic, 1.0 / growth)
    scratch.ready[topic] = True


@inlined
def _label_exponents(
    width: Width,
    n_topics: int,
    labels: LabelTerms,
    document: int,
    length: int,
    counts: np.ndarray,
    scratch: TopicScratch,
) -> tuple[Row, bool]:
    """The label term's exponents with every token counted, and whether the document must be sampled in log space."""
    pull = filled(width, 0.0)
    for shard in range(len(labels.pulls)):
        pull += load(width, labels.pulls[shard], document)
        store(labels.pulls[shard], document, filled(width, 0.0))
    diagonal = _sum_of_grams(width, labels, document, n_topics)
    for entry in range(labels.row_starts[document], labels.row_starts[document + 1]):
        row = load(width, labels.coefficients, labels.row_numbers[np.uint64(entry)])
        diagonal += row * row
    in_logs = largest(diagonal) > _SAFE_CURVATURE * length
    for topic in range(n_topics):
        scratch.ready[topic] = False
        if counts[document, topic]:
            _tabulate(width, labels, document, length, topic, in_logs, scratch)
    exponents = pull * (1 / length) - diagonal * (0.5 / (length * length))
    for topic in range(n_topics):
        if counts[document, topic]:
            exponents -= load(width, scratch.curvature, topic) * counts[document, topic]
    return exponents, in_logs


@kernel
def draw_topics(
    width: Width,
    key: int,
    n_topics: int,
    first: int,
    last: int,
    corpus: Corpus,
    topics: np.ndarray,
    counts: np.ndarray,
    mixes: np.ndarray,
    prior: np.ndarray,
    words: WordTerms,
    labels: LabelTerms,
    scratch: TopicScratch,
) -> None:
    """Redraw the topics of documents first:last, update their `counts` and `mixes`, and tally their words.

    `prior` has two rows: αβ, and an offset that keeps the padding lanes from having the largest exponent.
    """
    final_token = len(corpus.words) - 1
    smoothing = words.gamma * len(words.rows)
    per_topic = load(width, words.per_topic, 0)
    for document in range(first, last):
        length = corpus.starts[document + 1] - corpus.starts[document]
        if not length:
            continue
        stream = stream_for(key, document)
        label_term, in_logs = _label_exponents(width, n_topics, labels, document, length, counts, scratch)
        label_term += load(width, prior, 1)
        if not in_logs:
            label_term = exp(label_term - largest(label_term))
        in_document = load(width, counts, document)

        for position in range(corpus.starts[document], corpus.starts[document + 1]):
            token = np.uint64(position)
            word, old = np.uint64(corpus.words[token]), np.uint32(topics[token])
            prefetch(width, words.rows, corpus.words[np.uint64(min(position + _AHEAD, final_token))])
            in_document -= one_hot(width, old)
            word_term = load(width, words.rows, word)
            if words.collapsed:
                word_term -= one_hot(width, old)
                per_topic -= one_hot(width, old)
                weights = (word_term + words.gamma) * WEIGHT_SCALE / (per_topic + smoothing)
            else:
                weights = word_term * per_topic
            weights *= in_document + load(width, prior, 0)
            if in_logs:
                label_term += load(width, scratch.curvature, old)
                weights *= exp(label_term - largest(label_term))
            else:
                label_term *= load(width, scratch.leaving, old)
                weights *= label_term

            share, stream = uniform32(stream)
            new = pick(weights, share)
            if new >= n_topics:
                new = old
            if not scratch.ready[new]:
                _tabulate(width, labels, document, length, np.int64(new), in_logs, scratch)

            topics[token] = new
            in_document += one_hot(width, new)
            if in_logs:
                label_term -= load(width, scratch.curvature, new)
            else:
                label_term *= load(width, scratch.joining, new)
            if words.collapsed:
                store(words.rows, word, word_term + one_hot(width, new))
                per_topic += one_hot(width, new)

        store(counts, document, in_document)
        store(mixes, document, in_document * (1 / length))
    if words.collapsed:
        store(words.per_topic, 0, per_topic)
    for position in range(corpus.starts[first], corpus.starts[last]):
        token = np.uint64(position)
        scratch.tally[np.uint64(corpus.words[token]), np.uint64(topics[token])] += np.float32(1)
