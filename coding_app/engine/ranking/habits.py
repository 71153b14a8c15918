"""Counting what coders did: with each wording, with each phrase of their own, and with codes together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Floats, Integers, expand_ranges, find
from coding_app.engine.model import Habits, Tally
from coding_app.engine.ranking.observation import Observation
from coding_app.engine.wording.mentions import Wording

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


def count_habits(observations: Sequence[Observation], labels: Sequence[Integers], tree_size: int) -> Habits:
    wordings = [observation.wording for observation in observations]
    coded = np.concatenate([np.isin(wording.nodes, own) for wording, own in zip(wordings, labels, strict=True)])
    pairs = np.concatenate([(own[:, None].astype(np.int64) * tree_size + own).ravel() for own in labels])
    phrases, phrase_nodes = _telling_phrases(observations, labels)
    return Habits(
        entries=_tally(np.concatenate([entry_keys(wording) for wording in wordings]), coded),
        codes=_tally(np.concatenate([code_keys(wording) for wording in wordings]), coded),
        phrases=phrases,
        phrase_nodes=phrase_nodes,
        pairs=_tally(pairs, np.ones(len(pairs))),
    )


def _tally(keys: Integers, coded: NDArray[np.generic]) -> Tally:
    distinct, group = np.unique(keys, return_inverse=True)
    seen, hits = np.bincount(group), np.bincount(group, coded.astype(float))
    return Tally(distinct.astype(np.int64), seen.astype(np.int32), hits.astype(np.int32))


def _telling_phrases(
    observations: Sequence[Observation], labels: Sequence[Integers]
) -> tuple[Tally, NDArray[np.int32]]:
    """For each code, the phrases whose charts agree best with its own, by Dice's coefficient."""
    from scipy import sparse

    def incidence(rows: Sequence[Integers]) -> tuple[Integers, sparse.csr_array]:
        values, columns = np.unique(np.concatenate(rows), return_inverse=True)
        parts = (np.ones(len(columns), dtype=np.int32), columns, np.cumsum([0, *map(len, rows)]))
        matrix = sparse.csr_array(parts, shape=(len(rows), len(values)))
        repeated = np.flatnonzero(np.bincount(columns) >= 2)
        return values[repeated], matrix[:, repeated]

    hashes, has_phrase = incidence([observation.phrases.hashes for observation in observations])
    nodes, has_code = incidence(labels)
    phrase_counts, code_counts, by_code = has_phrase.sum(axis=0), has_code.sum(axis=0), has_code.T.tocsr()
    rows = [np.zeros((4, 0), dtype=np.int64)]
    for start in range(0, len(nodes), CODE_BLOCK):
        together = (by_code[start : start + CODE_BLOCK] @ has_phrase).tocsr()
        for code, (first, after) in enumerate(zip(together.indptr, together.indptr[1:], strict=False), start):
            phrase, both = together.indices[first:after], together.data[first:after]
            agreement = 2 * (both - 1) / (phrase_counts[phrase] + code_counts[code])
            best = np.flatnonzero(agreement >= LEAST_AGREEMENT)
            best = best[np.lexsort((phrase[best], -agreement[best]))[:PHRASES_PER_CODE]]
            phrase = phrase[best]
            rows.append(np.array([hashes[phrase], phrase_counts[phrase], both[best], np.full(len(best), nodes[code])]))
    table = np.concatenate(rows, axis=1)
    keys, seen, coded, owners = table[:, np.argsort(table[0], kind="stable")]
    return Tally(keys, seen.astype(np.int32), coded.astype(np.int32)), owners.astype(np.int32)
