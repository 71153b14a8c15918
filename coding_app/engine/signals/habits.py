"""Counting what coders did: with each wording, with each phrase of their own, and with codes together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Floats, Integers, among, expand_ranges, find
from coding_app.engine.models.model import Habits, Tally
from coding_app.engine.signals.wording.mentions import Wording
from coding_app.engine.signals.wording.observation import Observation

if TYPE_CHECKING:
    from scipy import sparse

STRENGTHS = (0.15, 0.35, 0.6)
PHRASES_PER_CODE = 12
LEAST_AGREEMENT = 0.12
CODE_BLOCK = 200


def code_keys(wording: Wording) -> NDArray[np.int64]:
    """A key for each code with how strongly, and whether affirmatively, it is worded."""
    strength = np.searchsorted(STRENGTHS, wording.features["quality"])
    return wording.nodes.astype(np.int64) * 8 + strength * 2 + wording.features["is_denied"].astype(np.int64)


def entry_keys(wording: Wording) -> NDArray[np.int64]:
    mentions, best = wording.mentions, wording.best
    is_clear = mentions.is_whole[best] & (wording.features["is_subsumed"] == 0)
    return mentions.entry[best].astype(np.int64) * 4 + is_clear * 2 + mentions.is_present[best]


def look_up(tally: Tally, keys: Integers) -> tuple[Floats, Floats]:
    """How often each key was seen, and coded."""
    places, known = find(tally.keys, keys)
    seen, coded = np.zeros(len(keys)), np.zeros(len(keys))
    seen[known], coded[known] = tally.seen[places[known]], tally.coded[places[known]]
    return seen, coded


def learned_phrases(habits: Habits, observation: Observation) -> tuple[Integers, Integers]:
    """The rows of `habits.phrases` that are in a note, and the note's phrase for each."""
    keys, hashes = habits.phrases.keys, observation.phrases.hashes
    return expand_ranges(np.searchsorted(keys, hashes), np.searchsorted(keys, hashes, side="right"))


@dataclass
class Sighting:
    """The little that habits need of a training chart."""

    labels: Integers
    is_coded: NDArray[np.bool_]  # For each code that is worded, as are the keys.
    entry_keys: Integers
    code_keys: Integers
    phrase_hashes: Integers

    @classmethod
    def of(cls, seen: Observation, labels: Integers) -> "Sighting":
        wording = seen.wording
        return cls(labels, among(wording.nodes, labels), entry_keys(wording), code_keys(wording), seen.phrases.hashes)


class HabitCounter:
    """Counts habits on any part of one set of charts."""

    def __init__(self, sightings: Sequence[Sighting], tree_size: int) -> None:
        self._sightings, self._tree_size = sightings, tree_size
        self._hashes, self._has_phrase = _repeated([one.phrase_hashes for one in sightings])
        self._nodes, self._has_code = _repeated([one.labels for one in sightings])

    def count(self, charts: Integers) -> Habits:
        chosen = [self._sightings[chart] for chart in charts]
        coded = np.concatenate([one.is_coded for one in chosen])
        pairs = [(one.labels[:, None].astype(np.int64) * self._tree_size + one.labels).ravel() for one in chosen]
        phrases, phrase_nodes = self._telling_phrases(charts)
        return Habits(
            entries=_tally(np.concatenate([one.entry_keys for one in chosen]), coded),
            codes=_tally(np.concatenate([one.code_keys for one in chosen]), coded),
            phrases=phrases,
            phrase_nodes=phrase_nodes,
            pairs=_tally(np.concatenate(pairs), np.ones(sum(map(len, pairs)))),
        )

    def _telling_phrases(self, charts: Integers) -> tuple[Tally, NDArray[np.int32]]:
        """For each code, the phrases whose charts agree best with its own, by Dice's coefficient."""
        has_phrase, by_code = self._has_phrase[charts], self._has_code[charts].T.tocsr()
        phrase_counts, code_counts = has_phrase.sum(axis=0), by_code.sum(axis=1)
        rows = [np.zeros((4, 0), dtype=np.int64)]
        for start in range(0, len(self._nodes), CODE_BLOCK):
            together = (by_code[start : start + CODE_BLOCK] @ has_phrase).tocoo()
            repeated = together.data > 1
            code, phrase, both = together.row[repeated] + start, together.col[repeated], together.data[repeated]
            agreement = 2 * (both - 1) / (phrase_counts[phrase] + code_counts[code])
            best = np.flatnonzero(agreement >= LEAST_AGREEMENT)
            best = best[np.lexsort((phrase[best], -agreement[best], code[best]))]
            best = best[np.arange(len(best)) - np.searchsorted(code[best], code[best]) < PHRASES_PER_CODE]
            phrase = phrase[best]
            rows.append(np.array([self._hashes[phrase], phrase_counts[phrase], both[best], self._nodes[code[best]]]))
        table = np.concatenate(rows, axis=1)
        keys, seen, coded, owners = table[:, np.argsort(table[0], kind="stable")]
        return Tally(keys, seen.astype(np.int32), coded.astype(np.int32)), owners.astype(np.int32)


def _tally(keys: Integers, coded: NDArray[np.generic]) -> Tally:
    distinct, group = np.unique(keys, return_inverse=True)
    seen, hits = np.bincount(group), np.bincount(group, coded.astype(float))
    return Tally(distinct.astype(np.int64), seen.astype(np.int32), hits.astype(np.int32))


def _repeated(rows: Sequence[Integers]) -> tuple[Integers, "sparse.csr_array"]:
    """The values that are in two rows or more, and a sparse matrix of which row has which."""
    from scipy import sparse

    ordered = np.concatenate(rows)
    ordered.sort()
    values = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    del ordered
    columns = [places[known].astype(np.int32) for places, known in (find(values, row) for row in rows)]
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    parts = (np.ones(starts[-1], dtype=np.int32), np.concatenate(columns), starts)
    return values, sparse.csr_array(parts, shape=(len(rows), len(values)))
