"""Steps 1 and 2 of a sweep: the probit regression of every active label on its documents' topic mixes."""

import heapq

import numpy as np

from sampler.kernels.labels import SPARE_ROWS, LabelScratch, draw_labels, sum_outer_products
from sampler.kernels.rows import width_for, zero_rows
from sampler.kernels.topics import LabelTerms
from sampler.pairs import ActivePairs
from sampler.settings import Settings
from sampler.threads import Threads, even_cuts

# Each shard adds up its own part of b. Their number is fixed, so that rounding does not depend on the threads.
N_SHARDS = 8


def _balanced_shards(blocks: np.ndarray, costs: np.ndarray) -> list[np.ndarray]:
    shards: list[list[int]] = [[] for _ in range(N_SHARDS)]
    loads = [(0.0, shard) for shard in range(N_SHARDS)]
    for block in blocks[np.argsort(-costs[blocks], kind="stable")]:
        load, shard = loads[0]
        shards[shard].append(block)
        heapq.heapreplace(loads, (load + costs[block], shard))
    return [np.sort(shard) for shard in shards if shard]


class Regression:
    """Holds η, and leaves in `terms` what the topic step needs of it."""

    def __init__(self, pairs: ActivePairs, n_documents: int, settings: Settings, threads: Threads) -> None:
        self._pairs, self._settings, self._threads = pairs, settings, threads
        self._width = width = width_for(n_topics := settings.n_topics)
        self._prior_means = zero_rows(width, pairs.n_rows + 1)
        self._prior_means[:, :n_topics] = settings.mu
        self.coefficients = zero_rows(width, pairs.n_rows + 1)
        self.coefficients[:] = self._prior_means

        # Centred labels depend on their parents and children, so odd and even depths take turns.
        turns = pairs.block_depths % 2 * settings.centre_on_parent
        costs = (pairs.block_documents + n_topics / 2) * (pairs.block_labels + 4)
        self._turns = [_balanced_shards(np.flatnonzero(turns == turn), costs) for turn in np.unique(turns)]
        largest_block = (pairs.block_documents * pairs.block_labels).max(initial=0)
        self._scratch = [LabelScratch.allocate(width, n_topics, largest_block) for _ in range(threads.count)]
        self._row_numbers = np.arange(pairs.n_rows, dtype=np.int32)
        self.terms = LabelTerms(
            pairs.gram_starts,
            pairs.gram_numbers,
            pairs.row_starts,
            pairs.row_numbers,
            grams=zero_rows(width, len(pairs.gram_spans), n_topics + SPARE_ROWS),
            coefficients=self.coefficients,
            pulls=zero_rows(width, max(map(len, self._turns), default=0), n_documents),
        )

    def draw(self, key: int, mixes: np.ndarray) -> float:
        """Draw a and η. Returns log p(labels | z̄, η) as it stood before."""
        log_likelihood = 0.0
        for shards in self._turns:
            if self._settings.centre_on_parent:
                self._centre_priors()
            log_likelihood += self._draw_shards(key, shards, mixes)
        self.sum_grams()
        return log_likelihood

    def _draw_shards(self, key: int, shards: list[np.ndarray], mixes: np.ndarray) -> float:
        log_likelihoods = np.zeros(len(shards))

        def draw_shard(thread: int, shard: int) -> None:
            log_likelihoods[shard] = draw_labels(
                self._width,
                key,
                self._settings.n_topics,
                self._pairs.blocks,
                shards[shard],
                mixes,
                self._prior_means,
                self.coefficients,
                self.terms.pulls[shard],
                self._scratch[thread],
            )

        self._threads.share(len(shards), draw_shard)
        return float(log_likelihoods.sum())

    def _centre_priors(self) -> None:
        """Given the rest, a label's prior mean is the average of its parent's and its trained children's η."""
        pairs = self._pairs
        self._prior_means[:-1] = self.coefficients[pairs.parent_rows]
        siblings = np.flatnonzero(np.diff(pairs.parent_rows, prepend=-1))
        np.add.at(self._prior_means, pairs.parent_rows[siblings], np.add.reduceat(self.coefficients[:-1], siblings))
        self._prior_means[:-1] /= pairs.row_ties[:, None]

    def sum_grams(self) -> None:
        spans, n_pieces = self._pairs.gram_spans, 2 * self._threads.count
        cuts = even_cuts(len(spans), n_pieces)

        def sum_piece(_: int, piece: int) -> None:
            part = slice(cuts[piece], cuts[piece + 1])
            grams = self.terms.grams[part]
            sum_outer_products(
                self._width, self._settings.n_topics, spans[part], self._row_numbers, self.coefficients, grams
            )

        self._threads.share(n_pieces if len(spans) else 0, sum_piece)
