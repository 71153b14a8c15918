"""Step 3: each token's topic, from the paper's equation 1.

With G = Σ ηηᵀ and b = Σ aη over a document's active labels, N its length and c its topic counts without the token,
the labels multiply topic k's weight by exp(b_k/N − (Gc)_k/N² − G_kk/2N²). Moving a token changes that by one row
of G, so a token costs O(K) however many labels there are. A row of G is summed only when a token needs it.
"""

from typing import NamedTuple

import numpy as np

from sampler.kernels import helper, inlined, kernel
from sampler.kernels.draws import Stream, stream_for, uniform32
from sampler.kernels.rows import (
    LANES,
    Row,
    Width,
    exp,
    filled,
    largest,
    load,
    pick,
    prefetch,
    store,
    zero_rows,
)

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
    """Explicit, a word's weights are `rows[word] * scales`. Collapsed, `rows` and `per_topic` are live counts."""

    collapsed: bool
    rows: np.ndarray
    scales: np.ndarray
    per_topic: np.ndarray
    gamma: float


class Tables(NamedTuple):
    """Scratch space for one document."""

    ready: np.ndarray  # which topics' rows are tabulated
    wanted: np.ndarray
    curvature: np.ndarray  # rows of G/N²
    leaving: np.ndarray  # exp of them
    joining: np.ndarray  # exp of minus them

    @classmethod
    def allocate(cls, width: Width, n_topics: int) -> "Tables":
        # `ready` is long enough for anything that `pick` can return, and is never true beyond the topics.
        ready = np.zeros((len(width) + 1) * LANES, bool)
        return cls(ready, np.zeros(n_topics + 1, np.uint32), *zero_rows(width, 3, n_topics))


class TopicState(NamedTuple):
    topics: np.ndarray  # z
    counts: np.ndarray  # by document and topic
    mixes: np.ndarray  # z̄
    prior: np.ndarray  # two rows: αβ, and an offset that keeps the padding lanes from having the largest exponent
    unit: np.ndarray  # the identity matrix


@helper
def _tabulate(
    width: Width, labels: LabelTerms, document: int, length: int, count: int, in_logs: bool, tables: Tables
) -> None:
    """Fill the tables for the first `count` wanted topics, four at a time so that each η is loaded once for four."""
    grams, coefficients, wanted = labels.grams, labels.coefficients, tables.wanted
    scale = np.float32(1 / (length * length))
    for start in range(0, count, 4):
        one, two = wanted[start], wanted[min(start + 1, count - 1)]
        three, four = wanted[min(start + 2, count - 1)], wanted[min(start + 3, count - 1)]
        first = second = third = fourth = filled(width, 0.0)
        for number in labels.gram_numbers[labels.gram_starts[document] : labels.gram_starts[document + 1]]:
            top = number * grams.shape[1]
            first += load(width, grams, top + one)
            second += load(width, grams, top + two)
            third += load(width, grams, top + three)
            fourth += load(width, grams, top + four)
        for number in labels.row_numbers[labels.row_starts[document] : labels.row_starts[document + 1]]:
            row = load(width, coefficients, number)
            first += row * coefficients[number, one]
            second += row * coefficients[number, two]
            third += row * coefficients[number, three]
            fourth += row * coefficients[number, four]
        store(tables.curvature, one, first * scale)
        store(tables.curvature, two, second * scale)
        store(tables.curvature, three, third * scale)
        store(tables.curvature, four, fourth * scale)
    for topic in wanted[:count]:
        tables.ready[topic] = True
        if not in_logs:
            growth = exp(load(width, tables.curvature, topic))
            store(tables.leaving, topic, growth)
            store(tables.joining, topic, 1.0 / growth)


@helper
def _label_exponents(
    width: Width, labels: LabelTerms, document: int, length: int, counts: np.ndarray, tables: Tables
) -> tuple[Row, bool]:
    """The label term's exponents with every token counted, and whether the document must be sampled in log space."""
    n_topics = len(tables.curvature)
    pull = diagonal = filled(width, 0.0)
    for shard in range(len(labels.pulls)):
        pull += load(width, labels.pulls[shard], document)
        store(labels.pulls[shard], document, filled(width, 0.0))
    for number in labels.gram_numbers[labels.gram_starts[document] : labels.gram_starts[document + 1]]:
        diagonal += load(width, labels.grams[number], n_topics)
    for number in labels.row_numbers[labels.row_starts[document] : labels.row_starts[document + 1]]:
        row = load(width, labels.coefficients, number)
        diagonal += row * row
    in_logs = largest(diagonal) > _SAFE_CURVATURE * length

    n_present = np.uint64(0)
    for topic in range(np.uint64(n_topics)):
        tables.ready[topic] = False
        tables.wanted[n_present] = topic
        n_present += np.uint64(counts[document, topic] > 0)
    _tabulate(width, labels, document, length, np.int64(n_present), in_logs, tables)
    exponents = pull * (1 / length) - diagonal * (0.5 / (length * length))
    for topic in tables.wanted[:n_present]:
        exponents -= load(width, tables.curvature, topic) * counts[document, topic]
    return exponents, in_logs


@inlined
def _running_product(width: Width, exponents: Row, state: TopicState, scale: Row) -> Row:
    exponents += load(width, state.prior, 1)
    return exp(exponents - largest(exponents)) * scale


@inlined
def _word_at(width: Width, corpus: Corpus, rows: np.ndarray, token: np.uint64) -> np.uint64:
    """A token's word. Also asks for a later token's row, which is seldom in the cache."""
    prefetch(width, rows, corpus.words[min(token + np.uint64(_AHEAD), np.uint64(len(corpus.words) - 1))])
    return np.uint64(corpus.words[token])


@inlined
def _tabulated(
    width: Width, labels: LabelTerms, document: int, length: int, new: int, old: int, in_logs: bool, tables: Tables
) -> int:
    """The topic just drawn, with its rows made ready; or the old one, if rounding drew the padding."""
    if tables.ready[new]:
        return new
    if new >= len(tables.curvature):
        return old
    tables.wanted[0] = new
    _tabulate(width, labels, document, length, np.int64(1), in_logs, tables)
    return new


@helper
def _draw_alone(
    width: Width,
    stream: Stream,
    document: int,
    done: int,
    label_term: Row,
    in_logs: bool,
    corpus: Corpus,
    state: TopicState,
    words: WordTerms,
    labels: LabelTerms,
    tables: Tables,
) -> None:
    """Draw a document's tokens after the first `done`. The label term is exponents, or else a running product."""
    start, stop = corpus.starts[document], corpus.starts[document + 1]
    counts, per_topic = load(width, state.counts, document), load(width, words.per_topic, 0)
    for token in range(np.uint64(start + done), np.uint64(stop)):
        word, old = _word_at(width, corpus, words.rows, token), np.uint32(state.topics[token])
        counts -= load(width, state.unit, old)
        word_term = word_counts = load(width, words.rows, word)
        if words.collapsed:
            word_counts -= load(width, state.unit, old)
            per_topic -= load(width, state.unit, old)
            word_term = (word_counts + words.gamma) / (per_topic + words.gamma * len(words.rows))
        if in_logs:
            label_term += load(width, tables.curvature, old)
            label_weights = _running_product(width, label_term, state, load(width, words.scales, 0))
        else:
            label_weights = label_term = label_term * load(width, tables.leaving, old)

        share, stream = uniform32(stream)
        new = pick(label_weights * word_term * (counts + load(width, state.prior, 0)), share)
        state.topics[token] = new = _tabulated(width, labels, document, stop - start, new, old, in_logs, tables)

        counts += load(width, state.unit, new)
        if in_logs:
            label_term -= load(width, tables.curvature, new)
        else:
            label_term *= load(width, tables.joining, new)
        if words.collapsed:
            store(words.rows, word, word_counts + load(width, state.unit, new))
            per_topic += load(width, state.unit, new)
    if words.collapsed:
        store(words.per_topic, 0, per_topic)
    store(state.counts, document, counts)
    store(state.mixes, document, counts * (1 / (stop - start)))


@helper
def _draw_together(
    width: Width,
    streams: tuple[Stream, Stream],
    documents: tuple[int, int],
    label_terms: tuple[Row, Row],
    corpus: Corpus,
    state: TopicState,
    weights: np.ndarray,
    labels: LabelTerms,
    tables: tuple[Tables, Tables],
) -> tuple[int, tuple[Stream, Stream], tuple[Row, Row]]:
    """`_draw_alone` for the usual case, on two documents in step, until the shorter ends.

    Each draw waits for the one before it, so a single document leaves the processor idle half the time.
    """
    (stream_a, stream_b), (a, b), (term_a, term_b), (tables_a, tables_b) = streams, documents, label_terms, tables
    start_a, start_b = corpus.starts[a], corpus.starts[b]
    length_a, length_b = corpus.starts[a + 1] - start_a, corpus.starts[b + 1] - start_b
    counts_a, counts_b = load(width, state.counts, a), load(width, state.counts, b)
    for offset in range(min(length_a, length_b)):
        token_a, token_b = np.uint64(start_a + offset), np.uint64(start_b + offset)
        words_a = load(width, weights, _word_at(width, corpus, weights, token_a))
        words_b = load(width, weights, _word_at(width, corpus, weights, token_b))
        old_a, old_b = np.uint32(state.topics[token_a]), np.uint32(state.topics[token_b])
        share_a, stream_a = uniform32(stream_a)
        share_b, stream_b = uniform32(stream_b)
        counts_a -= load(width, state.unit, old_a)
        counts_b -= load(width, state.unit, old_b)
        term_a *= load(width, tables_a.leaving, old_a)
        term_b *= load(width, tables_b.leaving, old_b)

        new_a = pick(term_a * words_a * (counts_a + load(width, state.prior, 0)), share_a)
        new_b = pick(term_b * words_b * (counts_b + load(width, state.prior, 0)), share_b)
        if not (tables_a.ready[new_a] & tables_b.ready[new_b]):
            new_a = _tabulated(width, labels, a, length_a, new_a, old_a, np.bool_(False), tables_a)
            new_b = _tabulated(width, labels, b, length_b, new_b, old_b, np.bool_(False), tables_b)

        state.topics[token_a], state.topics[token_b] = new_a, new_b
        counts_a += load(width, state.unit, new_a)
        counts_b += load(width, state.unit, new_b)
        term_a *= load(width, tables_a.joining, new_a)
        term_b *= load(width, tables_b.joining, new_b)
    store(state.counts, a, counts_a)
    store(state.counts, b, counts_b)
    return min(length_a, length_b), (stream_a, stream_b), (term_a, term_b)


@inlined
def _begin(
    width: Width, document: int, corpus: Corpus, state: TopicState, words: WordTerms, labels: LabelTerms, tables: Tables
) -> tuple[Row, bool]:
    length = corpus.starts[document + 1] - corpus.starts[document]
    exponents, in_logs = _label_exponents(width, labels, document, length, state.counts, tables)
    return exponents if in_logs else _running_product(width, exponents, state, load(width, words.scales, 0)), in_logs


@kernel
def draw_topics(
    width: Width,
    key: int,
    documents: np.ndarray,
    corpus: Corpus,
    state: TopicState,
    words: WordTerms,
    labels: LabelTerms,
    tables: tuple[Tables, Tables],
    tally: np.ndarray,
) -> None:
    """Redraw the topics of these documents, none of them empty, and add their word-topic counts to `tally`.

    It is fastest when neighbours in the list are alike in length.
    """
    for index in range(0, len(documents), 2):
        has_partner = index + 1 < len(documents)
        a, b, done = documents[index], documents[index + has_partner], np.int64(0)
        streams = stream_for(key, a), stream_for(key, b)
        term_a, logs_a = _begin(width, a, corpus, state, words, labels, tables[0])
        term_b, logs_b = _begin(width, b, corpus, state, words, labels, tables[1]) if has_partner else (term_a, logs_a)
        if has_partner and not (logs_a or logs_b or words.collapsed):
            done, streams, (term_a, term_b) = _draw_together(
                width, streams, (a, b), (term_a, term_b), corpus, state, words.rows, labels, tables
            )
        _draw_alone(width, streams[0], a, done, term_a, logs_a, corpus, state, words, labels, tables[0])
        if has_partner:
            _draw_alone(width, streams[1], b, done, term_b, logs_b, corpus, state, words, labels, tables[1])
    for document in documents:
        for token in range(np.uint64(corpus.starts[document]), np.uint64(corpus.starts[document + 1])):
            tally[np.uint64(corpus.words[token]), np.uint64(state.topics[token])] += np.float32(1)
