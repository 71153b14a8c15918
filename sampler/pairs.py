"""Which (document, label) pairs are active, laid out for the kernels without ever listing the pairs themselves.

Labels that are active in the same documents form a *group*, named after its *source*: the unit whose documents
those are. With absent labels negative that is their common parent; with them unobserved, each label is its own.
"""

import numpy as np

from sampler.kernels.labels import BLOCK_LABELS, LabelBlocks
from sampler.settings import Settings
from sampler.tree import LabelTree

# A document can sum a small group's Σ ηηᵀ from its labels faster than it can fetch the K × K matrix from memory. So
# the matrix is kept ready only for large groups, and for as many of the busiest as stay in the cache.
GRAM_MIN_DOCUMENTS = 8
GRAM_MIN_LABELS = 24
GRAM_CACHE_BYTES = 2**20


def _starts(owners: np.ndarray, n_owners: int) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=n_owners))])


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges starts[i]:starts[i] + lengths[i], end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _applied(
    parents: np.ndarray, documents: np.ndarray, units: np.ndarray, has_words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every (unit, document) that applies, ancestors and the root included, sorted by unit and then document."""
    root, n_documents = len(parents), len(has_words)
    keys = [root * n_documents + np.flatnonzero(has_words)]
    documents, units = documents[has_words[documents]], units[has_words[documents]].astype(np.int64)
    while units.size:
        keys.append(units * n_documents + documents)
        units = parents[units]
        documents, units = documents[units != root], units[units != root]
    return np.divmod(np.unique(np.concatenate(keys)), n_documents)


class ActivePairs:
    """Only units with an active pair get a row of coefficients. A document without words has no z̄, and no pairs."""

    def __init__(
        self, tree: LabelTree, documents: np.ndarray, nodes: np.ndarray, has_words: np.ndarray, settings: Settings
    ) -> None:
        flat = settings.method == "slda"
        parents = np.full(tree.n_units, tree.root) if flat else tree.unit_parents
        units, members = _applied(parents, documents, tree.label_units[nodes], has_words)
        n_members = np.bincount(units, minlength=tree.n_units + 1)
        sources = parents if settings.absent_labels == "negative" else np.arange(tree.n_units)
        trained = np.flatnonzero(n_members[:-1] if flat else n_members[sources])
        if settings.method == "lda":
            trained = trained[:0]

        # Centred on its parent, a label's η is also tied to each trained child's, which narrows its prior.
        n_ties = 1 + settings.centre_on_parent * np.bincount(parents[trained], minlength=tree.n_units + 1)
        self.row_units = trained[np.lexsort((n_ties[trained], sources[trained]))]
        self.n_rows = len(trained)
        self.unit_rows = np.full(tree.n_units + 1, self.n_rows)  # the row after the last stands for the prior
        self.unit_rows[self.row_units] = np.arange(self.n_rows)
        self.parent_rows = self.unit_rows[parents[self.row_units]]
        self.row_ties = n_ties[self.row_units]

        row_sources = sources[self.row_units]
        runs = np.flatnonzero(np.diff(row_sources, prepend=-1) | np.diff(self.row_ties, prepend=-1))
        place_in_run = _ranges(np.zeros_like(runs), np.diff(runs, append=self.n_rows))
        first_rows = np.flatnonzero(place_in_run % BLOCK_LABELS == 0)
        starts = _starts(units, tree.n_units + 1)
        self.blocks = LabelBlocks(
            first_rows=np.append(first_rows, self.n_rows),
            sources=row_sources[first_rows],
            variances=settings.sigma / self.row_ties[first_rows],
            row_units=self.row_units,
            # Each unit's documents end with -1, so that a cursor can rest there.
            member_starts=starts + np.arange(len(starts)),
            members=np.insert(members, starts[1:], -1).astype(np.int32),
        )
        self.block_documents = n_members[self.blocks.sources]
        self.block_labels = np.diff(self.blocks.first_rows)
        self.block_depths = tree.depths[self.row_units[first_rows]]
        self._list_by_document(units, members, n_members, row_sources, len(has_words), settings.n_topics)

    def _list_by_document(
        self,
        units: np.ndarray,
        members: np.ndarray,
        n_members: np.ndarray,
        row_sources: np.ndarray,
        n_documents: int,
        n_topics: int,
    ) -> None:
        """For each document, the groups whose Σ ηηᵀ is kept ready, and the coefficient rows of its other groups."""
        group_starts = _starts(row_sources, len(n_members))
        group_sizes = np.diff(group_starts)
        shared = np.flatnonzero((group_sizes > 1) & (n_members >= GRAM_MIN_DOCUMENTS))
        by_saving = shared[np.argsort(-(group_sizes * n_members)[shared], kind="stable")]
        busiest = np.arange(len(by_saving)) < GRAM_CACHE_BYTES // (4 * n_topics**2)
        kept = by_saving[busiest | (group_sizes[by_saving] >= GRAM_MIN_LABELS)]
        self.gram_spans = np.column_stack([group_starts[kept], group_starts[kept + 1]])
        gram_of = np.full(len(n_members), -1)
        gram_of[kept] = np.arange(len(kept))

        by_document = np.argsort(members, kind="stable")
        units, members = units[by_document], members[by_document]
        ready = gram_of[units] >= 0
        self.gram_starts = _starts(members[ready], n_documents)
        self.gram_numbers = gram_of[units[ready]].astype(np.uint32)
        sizes = group_sizes[units[~ready]]
        self.row_starts = _starts(np.repeat(members[~ready], sizes), n_documents)
        self.row_numbers = _ranges(group_starts[units[~ready]], sizes).astype(np.uint32)
