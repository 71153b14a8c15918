"""Steps 1 and 2: the auxiliaries a and the coefficients η, for blocks of labels that share their documents.

A block's auxiliaries are dropped once it is done. All that the topic step needs of them is each document's
b = Σ a η, here called its *pull*.

Every helper here is inlined. Otherwise a freshly compiled kernel fuses other products and sums than a cached one does,
and the first fit after installing differs from all later ones with the same seed.
"""

import math
from typing import NamedTuple

import numpy as np

from sampler.kernels import inlined, kernel
from sampler.kernels.draws import Stream, normal, positive_normal, stream_for
from sampler.kernels.rows import Row, Width, filled, load, one_hot, prefetch, store, total, zero_rows
from sampler.probit import HIGHEST, LOWEST, STEPS_PER_UNIT, log_cdf_table

BLOCK_LABELS = 32  # a block's coefficients and sums stay in the first-level cache
_TILE = 64  # and so do this many rows
SPARE_ROWS = 3  # a K × K sum is written four rows at a time, so it can overrun by this many
_FEW_DOCUMENTS = 0.6  # with fewer documents than this for each topic, the documents × documents system is cheaper
_AHEAD = 4
_TRACE_STEPS = 32  # a coarse table of log Φ is enough for the trace, and stays in the cache
_LOG_CDF = log_cdf_table()[:: STEPS_PER_UNIT // _TRACE_STEPS].astype(np.float32)


class LabelBlocks(NamedTuple):
    """Block i is the coefficient rows first_rows[i]:first_rows[i + 1], active in the documents of sources[i]."""

    first_rows: np.ndarray
    sources: np.ndarray
    variances: np.ndarray  # of each block's prior
    row_units: np.ndarray
    member_starts: np.ndarray  # unit u applies to the documents members[member_starts[u]:member_starts[u + 1]]
    members: np.ndarray


class LabelScratch(NamedTuple):
    auxiliaries: np.ndarray
    cursors: np.ndarray
    scores: np.ndarray
    gradients: np.ndarray
    factor: np.ndarray
    whitener: np.ndarray
    whitened_mixes: np.ndarray
    vector: np.ndarray

    @classmethod
    def allocate(cls, width: Width, n_topics: int, largest_block: int) -> "LabelScratch":
        return cls(
            auxiliaries=np.zeros(largest_block, np.float32),
            cursors=np.zeros(BLOCK_LABELS, np.int64),
            scores=np.zeros(BLOCK_LABELS, np.float32),
            gradients=zero_rows(width, BLOCK_LABELS),
            factor=zero_rows(width, n_topics + SPARE_ROWS),
            whitener=zero_rows(width, n_topics),
            whitened_mixes=zero_rows(width, n_topics),
            vector=zero_rows(width, 1),
        )


@inlined
def _add_outer_products(width: Width, n_topics: int, rows: np.ndarray, chosen: np.ndarray, sums: np.ndarray) -> None:
    """sums += Σ xxᵀ over the chosen rows, where `sums` has SPARE_ROWS after its K."""
    for start in range(0, len(chosen), _TILE):
        for topic in range(0, n_topics, 4):
            first = second = third = fourth = filled(width, 0.0)
            for position in range(start, min(start + _TILE, len(chosen))):
                index = np.uint64(chosen[np.uint64(position)])
                row = load(width, rows, index)
                first += row * rows[index, np.uint64(topic)]
                second += row * rows[index, np.uint64(topic + 1)]
                third += row * rows[index, np.uint64(topic + 2)]
                fourth += row * rows[index, np.uint64(topic + 3)]
            store(sums, topic, load(width, sums, topic) + first)
            store(sums, topic + 1, load(width, sums, topic + 1) + second)
            store(sums, topic + 2, load(width, sums, topic + 2) + third)
            store(sums, topic + 3, load(width, sums, topic + 3) + fourth)


@inlined
def _invert_factor(width: Width, size: int, ridge: float, factor: np.ndarray, whitener: np.ndarray) -> None:
    """With P = `factor` + ridge·I = UᵀU, leave U in `factor` and M = U⁻ᵀ in `whitener`, so that P⁻¹ = MᵀM."""
    for pivot in range(size):
        inverse = one_hot(width, pivot)
        upper = load(width, factor, pivot) + inverse * ridge
        for earlier in range(pivot):
            entry = factor[np.uint64(earlier), np.uint64(pivot)]
            upper -= load(width, factor, earlier) * entry
            inverse -= load(width, whitener, earlier) * entry
        store(factor, pivot, upper)
        # No exact pivot is below the ridge, though a rounded one can be.
        scale = 1 / math.sqrt(max(factor[pivot, pivot], ridge))
        store(factor, pivot, upper * scale)
        store(whitener, pivot, inverse * scale)
        for earlier in range(pivot):  # rounding residue, which would shrink into slow subnormal numbers
            factor[np.uint64(pivot), np.uint64(earlier)] = 0


@inlined
def _draw_auxiliaries(
    width: Width,
    stream: Stream,
    blocks: LabelBlocks,
    block: int,
    documents: np.ndarray,
    mixes: np.ndarray,
    coefficients: np.ndarray,
    scratch: LabelScratch,
) -> tuple[float, Stream]:
    """Step 1. Also leaves each label's Z̄ᵀ(a − Z̄η) in `gradients`, and returns log p(labels | z̄, η)."""
    first = blocks.first_rows[block]
    n_labels = np.uint64(blocks.first_rows[block + 1] - first)
    cursors, scores, gradients, members = scratch.cursors, scratch.scores, scratch.gradients, blocks.members
    for label in range(n_labels):
        cursors[label] = blocks.member_starts[blocks.row_units[first + np.int64(label)]]
        store(gradients, label, filled(width, 0.0))
    log_likelihood = 0.0
    pair = np.uint64(0)
    for position in range(len(documents)):
        document = documents[position]
        prefetch(width, mixes, documents[min(position + _AHEAD, len(documents) - 1)])
        mix = load(width, mixes, document)
        for label in range(n_labels):
            scores[label] = total(mix * load(width, coefficients, first + np.int64(label)))
        for label in range(n_labels):
            applies = members[np.uint64(cursors[label])] == document
            cursors[label] += applies
            sign = 2.0 * applies - 1.0
            margin = sign * scores[label]
            log_likelihood += _LOG_CDF[np.uint32((min(max(margin, LOWEST), HIGHEST) - LOWEST) * _TRACE_STEPS + 0.5)]
            size, stream = positive_normal(stream, margin)
            scratch.auxiliaries[pair] = sign * size
            scores[label] = sign * (size - margin)
            pair += np.uint64(1)
        mix = load(width, mixes, document)
        for label in range(n_labels):
            store(gradients, label, load(width, gradients, label) + mix * scores[label])
    return log_likelihood, stream


@inlined
def _fill_normal(stream: Stream, count: int, vector: np.ndarray) -> Stream:
    vector[0, count:] = 0
    for index in range(np.uint64(count)):
        vector[0, index], stream = normal(stream)
    return stream


@inlined
def _combination(width: Width, rows: np.ndarray, first: int, count: int, amounts: np.ndarray, offset: int) -> Row:
    """Σ amounts[offset + i] · rows[first + i]."""
    result = filled(width, 0.0)
    for index in range(count):
        result += load(width, rows, first + index) * amounts[np.uint64(offset + index)]
    return result


@inlined
def _draw_by_topics(
    width: Width,
    stream: Stream,
    n_topics: int,
    variance: float,
    documents: np.ndarray,
    mixes: np.ndarray,
    prior_means: np.ndarray,
    coefficients: np.ndarray,
    scratch: LabelScratch,
) -> None:
    """Step 2 through Σ⁻¹ = I/σ + Z̄ᵀZ̄. The mean is found as a step from the old η, which suits float32."""
    factor, whitener, vector = scratch.factor, scratch.whitener, scratch.vector
    for topic in range(len(factor)):
        store(factor, topic, filled(width, 0.0))
    _add_outer_products(width, n_topics, mixes, documents, factor)
    _invert_factor(width, n_topics, 1 / variance, factor, whitener)
    for label in range(len(coefficients)):
        stream = _fill_normal(stream, n_topics, vector)
        old = load(width, coefficients, label)
        gradient = load(width, scratch.gradients, label) + (load(width, prior_means, label) - old) * (1 / variance)
        for topic in range(np.uint64(n_topics)):
            vector[0, topic] += total(load(width, whitener, topic) * gradient)
        store(coefficients, label, old + _combination(width, whitener, 0, n_topics, vector[0], 0))


@inlined
def _draw_by_documents(
    width: Width,
    stream: Stream,
    n_topics: int,
    variance: float,
    documents: np.ndarray,
    mixes: np.ndarray,
    prior_means: np.ndarray,
    coefficients: np.ndarray,
    scratch: LabelScratch,
) -> None:
    """Step 2 for few documents: draw from the prior, then correct it through Z̄Z̄ᵀ + I/σ (Bhattacharya et al. 2016)."""
    factor, whitener, whitened, vector = scratch.factor, scratch.whitener, scratch.whitened_mixes, scratch.vector
    size, n_labels = len(documents), len(coefficients)
    for one in range(size):
        store(factor, one, filled(width, 0.0))
        mix = load(width, mixes, documents[one])
        for other in range(one, size):
            factor[one, other] = total(mix * load(width, mixes, documents[other]))
    _invert_factor(width, size, 1 / variance, factor, whitener)
    for one in range(size):
        mix = filled(width, 0.0)
        for other in range(one + 1):
            mix += load(width, mixes, documents[other]) * whitener[one, other]
        store(whitened, one, mix)
    for label in range(n_labels):
        stream = _fill_normal(stream, n_topics, vector)
        draw = load(width, prior_means, label) + load(width, vector, 0) * math.sqrt(variance)
        stream = _fill_normal(stream, size, vector)
        for one in range(size):
            fitted = total(draw * load(width, mixes, documents[one]))
            vector[0, one] += scratch.auxiliaries[one * n_labels + label] - fitted
        residuals = load(width, vector, 0)
        for one in range(size):
            draw += load(width, whitened, one) * total(load(width, whitener, one) * residuals)
        store(coefficients, label, draw)


@kernel
def draw_labels(
    width: Width,
    key: int,
    n_topics: int,
    blocks: LabelBlocks,
    chosen: np.ndarray,
    mixes: np.ndarray,
    prior_means: np.ndarray,
    coefficients: np.ndarray,
    pulls: np.ndarray,
    scratch: LabelScratch,
) -> float:
    """Draw a and then η for the chosen blocks, and add to `pulls`. Returns their log-likelihood before the draw."""
    log_likelihood = 0.0
    for block in chosen:
        first, last, source = blocks.first_rows[block], blocks.first_rows[block + 1], blocks.sources[block]
        documents = blocks.members[blocks.member_starts[source] : blocks.member_starts[source + 1] - 1]
        share, stream = _draw_auxiliaries(
            width, stream_for(key, block), blocks, block, documents, mixes, coefficients, scratch
        )
        log_likelihood += share
        variance, means, rows = blocks.variances[block], prior_means[first:last], coefficients[first:last]
        if len(documents) < _FEW_DOCUMENTS * n_topics:
            _draw_by_documents(width, stream, n_topics, variance, documents, mixes, means, rows, scratch)
        else:
            _draw_by_topics(width, stream, n_topics, variance, documents, mixes, means, rows, scratch)
        for position in range(len(documents)):
            prefetch(width, pulls, documents[min(position + _AHEAD, len(documents) - 1)])
            pull = _combination(width, coefficients, first, len(rows), scratch.auxiliaries, position * len(rows))
            store(pulls, documents[position], load(width, pulls, documents[position]) + pull)
    return log_likelihood


@kernel
def sum_outer_products(
    width: Width, n_topics: int, spans: np.ndarray, row_numbers: np.ndarray, coefficients: np.ndarray, grams: np.ndarray
) -> None:
    """grams[i] = Σ ηηᵀ over the coefficient rows spans[i, 0]:spans[i, 1], with its diagonal as row `n_topics`."""
    for index in range(len(spans)):
        gram = grams[index]
        for topic in range(len(gram)):
            store(gram, topic, filled(width, 0.0))
        _add_outer_products(width, n_topics, coefficients, row_numbers[spans[index, 0] : spans[index, 1]], gram)
        for topic in range(n_topics):
            gram[n_topics, topic] = gram[topic, topic]
