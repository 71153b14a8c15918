"""A note's short runs of terms, from which a hospital's own phrases are learned."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.reading import STOP_WORDS, Facts, ParsedNote
from coding_app.engine.signals.wording.matching import Places

LONGEST_RUN = 3
HASH_FACTOR, HASH_RANGE = 1_000_003, 2**42  # Saved models hold the hashes.


@dataclass
class TermRuns:
    """Each distinct run by its hash, at its first place that is not denied, or else its first. Places are tokens."""

    hashes: NDArray[np.int64]
    first: NDArray[np.int32]
    last: NDArray[np.int32]
    facts: Facts


def find_runs(note: ParsedNote, places: Places) -> TermRuns:
    is_stop_word = np.fromiter(map(STOP_WORDS.__contains__, note.tokens.words), bool)
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, places.names)), np.int64)  # 0 for a term with no name.
    hashes[is_stop_word[places.tokens]] = 0

    starts = np.flatnonzero(hashes)
    running = hashes[starts]
    runs = [(running, starts, starts)]
    for more in range(1, LONGEST_RUN):
        ends = np.minimum(starts + more, len(hashes) - 1)
        goes_on = (ends == starts + more) & (hashes[ends] != 0) & (places.clause[ends] == places.clause[starts])
        starts, ends = starts[goes_on], ends[goes_on]
        running = (running[goes_on] * HASH_FACTOR + hashes[ends]) % HASH_RANGE
        runs.append((running, starts, ends))

    keys, first, last = map(np.concatenate, zip(*runs, strict=True))
    kept = kernels.best_of_each(keys, places.facts.is_present[first].astype(float))
    return TermRuns(
        hashes=keys[kept],
        first=places.tokens[first[kept]].astype(np.int32),
        last=places.tokens[last[kept]].astype(np.int32),
        facts=places.facts.take(first[kept]),
    )
