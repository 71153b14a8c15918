"""Step 3 of a sweep: every token's topic, and the counts that follow from them."""

import numpy as np

from sampler.kernels.counts import count_documents_above, count_topics, draw_word_weights, merge_tallies
from sampler.kernels.rows import width_for, zero_rows
from sampler.kernels.topics import Corpus, LabelTerms, Tables, TopicState, WordTerms, draw_topics
from sampler.priors import CountSummary, Priors
from sampler.settings import Settings
from sampler.threads import Threads, even_cuts

WORDS_PER_PIECE = 1024  # fixed, so that the rounding of φ's sums does not depend on the threads
PIECES_PER_THREAD = 12
WEIGHT_SCALE = 2.0**60  # centres products of small probabilities in float32's range
SMALLEST_PRIOR = 1e-10
SMALLEST_TOPIC_WEIGHT = 1e-15
PADDING_EXPONENT = -1e30


def _pieces(lengths: np.ndarray, n_pieces: int) -> list[np.ndarray]:
    """The documents that have words, longest first, in pieces of about equal tokens.

    Cuts fall between pairs, so that a document has the same partner in the kernel however many pieces there are.
    """
    documents = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    cuts = np.searchsorted(np.cumsum(lengths[documents]), even_cuts(lengths.sum(), n_pieces)[1:-1])
    return np.split(documents, cuts // 2 * 2)


class Assignments:
    """Holds z, its counts by document and by word, and each document's mix z̄."""

    def __init__(self, corpus: Corpus, n_words: int, settings: Settings, threads: Threads) -> None:
        self._corpus, self._threads = corpus, threads
        self._n_topics, self._collapsed = settings.n_topics, settings.inference == "collapsed"
        self._width = width = width_for(settings.n_topics)
        self._lengths = np.diff(corpus.starts)
        self._distinct_lengths = np.unique(self._lengths[self._lengths > 0], return_counts=True)
        self.topics = np.zeros(len(corpus.words), np.uint16)
        self.document_counts, self.mixes = zero_rows(width, 2, len(self._lengths))
        self.word_counts, self._word_weights = zero_rows(width, 2, n_words)

        # Collapsed, each token depends on all the others, so only one thread can draw them exactly.
        n_drawing = 1 if self._collapsed else threads.count
        self._tallies = zero_rows(width, n_drawing, n_words)
        self._tables = [tuple(Tables.allocate(width, settings.n_topics) for _ in "ab") for _ in range(n_drawing)]
        self._pieces = _pieces(self._lengths, 1 if n_drawing == 1 else PIECES_PER_THREAD * n_drawing)
        unit = zero_rows(width, settings.n_topics)
        np.fill_diagonal(unit, 1)
        self._state = TopicState(self.topics, self.document_counts, self.mixes, zero_rows(width, 2), unit)
        self._state.prior[1, settings.n_topics :] = PADDING_EXPONENT
        self._word_cuts = even_cuts(n_words, -(-n_words // WORDS_PER_PIECE))
        uses = np.zeros(n_words, np.int64)
        np.add.at(uses, corpus.words, 1)  # `bincount` would first copy the corpus, at twice its size
        self._histograms = np.zeros((threads.count, uses.max() + 1), np.int32)

    def assign(self, topics: np.ndarray) -> None:
        self.topics[:] = topics
        self.document_counts[:] = self.word_counts[:] = 0
        count_topics(*self._corpus, self.topics, self.document_counts, self.word_counts)
        self.mixes[:] = self.document_counts * (1 / np.maximum(self._lengths, 1)).astype(np.float32)[:, None]

    def draw(self, word_key: int, token_key: int, priors: Priors, labels: LabelTerms) -> CountSummary:
        """Draw φ, unless it is collapsed, and then z."""
        words = self._collapsed_words(priors.gamma) if self._collapsed else self._draw_words(word_key, priors.gamma)
        self._state.prior[0, : self._n_topics] = np.maximum(priors.topic_prior, SMALLEST_PRIOR)

        def draw_piece(thread: int, piece: int) -> None:
            documents, tables, tally = self._pieces[piece], self._tables[thread], self._tallies[thread]
            draw_topics(self._width, token_key, documents, self._corpus, self._state, words, labels, tables, tally)

        self._threads.share(len(self._pieces), draw_piece)
        return self._summarise()

    def _collapsed_words(self, gamma: float) -> WordTerms:
        scales, totals = zero_rows(self._width, 2)
        scales[:], totals[:] = WEIGHT_SCALE, self.word_counts.sum(axis=0, dtype=np.float64)
        return WordTerms(True, self.word_counts, scales, totals, gamma)

    def _draw_words(self, key: int, gamma: float) -> WordTerms:
        cuts, weights = self._word_cuts, self._word_weights
        sums = zero_rows(self._width, len(cuts) - 1)

        def draw_piece(_: int, piece: int) -> None:
            first, last = cuts[piece : piece + 2]
            draw_word_weights(
                self._width, key, self._n_topics, first, last, self.word_counts, gamma, weights, sums[piece]
            )

        self._threads.share(len(sums), draw_piece)
        scales, totals = zero_rows(self._width, 2)
        scales[:] = WEIGHT_SCALE / np.maximum(sums.sum(axis=0), SMALLEST_TOPIC_WEIGHT)
        return WordTerms(False, weights, scales, totals, gamma)

    def _summarise(self) -> CountSummary:
        cuts = self._word_cuts
        self._histograms[:] = 0
        at_least = np.zeros((int(self.document_counts.max()) + 1, self._n_topics), np.int32)

        def summarise_piece(thread: int, piece: int) -> None:
            if piece == 0:
                count_documents_above(self.document_counts, at_least)
            else:
                first, last, histogram = cuts[piece - 1], cuts[piece], self._histograms[thread]
                merge_tallies(self._width, self._n_topics, first, last, self._tallies, self.word_counts, histogram)

        self._threads.share(len(cuts), summarise_piece)
        histogram = self._histograms.sum(axis=0)
        cell_counts = np.flatnonzero(histogram[1:]) + 1
        earlier, topics = np.nonzero(at_least[1:])
        return CountSummary(
            n_words=len(self.word_counts),
            topic_totals=at_least[1:].sum(axis=0),
            lengths=self._distinct_lengths,
            word_cells=(cell_counts, histogram[cell_counts]),
            arrivals=(topics, earlier, at_least[earlier + 1, topics]),
        )
