"""A hospital's own words for a code: runs of up to three terms that go with it in the training charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.arrays import (
    Columns,
    Floats,
    Integers,
    aligned,
    expand_ranges,
    find,
    group_max,
    sparse_rows,
    top,
)
from coding_app.engine.reading import ParsedNote
from coding_app.engine.results import Span
from coding_app.engine.signals.signal import Fit, ObservedChart, Opinion, Signal, TrainingChart
from coding_app.engine.signals.tally import Tally
from coding_app.engine.signals.wording.runs import TermRuns
from coding_app.engine.signals.wording.signal import WordingSignal

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PROPOSED = 50
PHRASES_PER_CODE = 12
LEAST_AGREEMENT = 0.12
CODE_BLOCK = 200
SHOWN_PRECISION, SHOWN_CHARTS = 0.45, 3  # A phrase is evidence from here on.
DENIED_WORTH = 0.7


@dataclass
class LearnedPhrases:
    tally: Tally  # By the hash of a run. A key repeats once for each of its codes.
    nodes: NDArray[np.int32]


class PhraseSignal(Signal):
    name = "phrases"
    needs = (WordingSignal.name,)
    state_kind = LearnedPhrases
    learns_from_observations = True

    @classmethod
    def agrees_with(cls, resources: None, state: LearnedPhrases | None, tree_size: int, vocabulary_size: int) -> bool:
        return state is None or bool(np.all(state.nodes < tree_size))

    def observe(self, note: ParsedNote, chart: ObservedChart) -> Integers:
        return chart.observations[WordingSignal.name].runs.hashes

    def fit(self, charts: Sequence[TrainingChart], vocabulary_size: int) -> LearnedPhrases:
        """For each code, the phrases whose charts agree best with its own, by Dice's coefficient."""
        hashes, has_phrase = _repeated([chart.observation for chart in charts])
        nodes, has_code = _repeated([chart.labels for chart in charts])
        by_code = has_code.T.tocsr()
        phrase_counts, code_counts = has_phrase.sum(axis=0), by_code.sum(axis=1)

        blocks = [np.zeros((4, 0), dtype=np.int64)]
        for start in range(0, len(nodes), CODE_BLOCK):
            together = (by_code[start : start + CODE_BLOCK] @ has_phrase).tocoo()
            is_repeated = together.data > 1
            code = together.row[is_repeated] + start
            phrase = together.col[is_repeated]
            both = together.data[is_repeated]
            agreement = 2 * (both - 1) / (phrase_counts[phrase] + code_counts[code])
            best = _best_for_each_code(code, phrase, agreement)
            blocks.append(np.array([hashes[phrase[best]], phrase_counts[phrase[best]], both[best], nodes[code[best]]]))

        table = np.concatenate(blocks, axis=1)
        keys, seen, coded, owners = table[:, np.argsort(table[0], kind="stable")]
        return LearnedPhrases(Tally(keys, seen.astype(np.int32), coded.astype(np.int32)), owners.astype(np.int32))

    def read(self, fit: Fit, chart: ObservedChart) -> Opinion:
        return _PhraseOpinion(fit.states[self.name], fit.code_counts, chart.observations[WordingSignal.name].runs)


class _PhraseOpinion(Opinion):
    def __init__(self, learned: LearnedPhrases, code_counts: Integers, runs: TermRuns) -> None:
        # One row for each learned phrase that is in the note, with each of its codes.
        keys = learned.tally.keys
        rows, run = expand_ranges(np.searchsorted(keys, runs.hashes), np.searchsorted(keys, runs.hashes, side="right"))
        owners, seen, coded = learned.nodes[rows], learned.tally.seen[rows], learned.tally.coded[rows]
        precision = (coded - 0.5) / (seen + 1)
        recall = coded / np.maximum(code_counts[owners], 1)
        is_denied = ~runs.facts.is_present[run]

        nodes, group = np.unique(owners, return_inverse=True)
        best = kernels.best_of_each(group, precision * np.sqrt(recall) * np.where(is_denied, DENIED_WORTH, 1))
        is_shown = (precision[best] >= SHOWN_PRECISION) & (coded[best] >= SHOWN_CHARTS) & ~is_denied[best]
        self._nodes = nodes
        self._runs = runs
        self._shown: dict[int, int] = dict(zip(nodes[is_shown].tolist(), run[best[is_shown]].tolist(), strict=True))
        self._features = {
            "phrase_precision": precision[best],
            "phrase_recall": recall[best],
            "phrase_charts": coded[best],
            "phrase_is_denied": is_denied[best],
            "phrase_top_precision": group_max(group, precision, len(nodes)),
            "phrase_top_recall": group_max(group, recall, len(nodes)),
            "phrase_total": np.bincount(group, precision * recall, len(nodes)),
        }

    def proposals(self) -> Integers:
        return self._nodes[top(self._features["phrase_precision"], PROPOSED)]

    def features(self, nodes: Integers) -> Columns:
        return aligned(self._nodes, self._features, nodes)

    def spans(self, node: int, note: ParsedNote) -> list[Span]:
        if node not in self._shown:
            return []
        runs, run = self._runs, self._shown[node]
        return [note.span(runs.first[run], runs.last[run], runs.facts.assertion[run])]


def _best_for_each_code(code: Integers, phrase: Integers, agreement: Floats) -> Integers:
    rows = np.flatnonzero(agreement >= LEAST_AGREEMENT)
    rows = rows[np.lexsort((phrase[rows], -agreement[rows], code[rows]))]
    rank_within_code = np.arange(len(rows)) - np.searchsorted(code[rows], code[rows])
    return rows[rank_within_code < PHRASES_PER_CODE]


def _repeated(rows: Sequence[Integers]) -> tuple[Integers, "csr_array"]:
    """The values that are in two rows or more, and a sparse matrix of which row has which."""
    ordered = np.concatenate(rows)
    ordered.sort()
    values = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    del ordered
    columns = [places[known].astype(np.int32) for places, known in (find(values, row) for row in rows)]
    return values, sparse_rows(((row, 1) for row in columns), sum(map(len, columns)), len(values), np.int32)
