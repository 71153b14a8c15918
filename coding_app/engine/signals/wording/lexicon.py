"""Every code's wording as sets of weighted terms. Phrasing one takes numpy alone."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

MOST_TERMS = 8


@dataclass
class Lexicon:
    """A phrase is a set of terms, the rarest first, padded with term 0. An entry ties a phrase to a code.

    Entries are sorted by phrase, and those of phrase p are `entry_starts[p]:entry_starts[p + 1]`.
    """

    abbreviations: dict[str, str] = field(repr=False)
    paraphrases: dict[str, str] = field(repr=False)
    terms: list[str] = field(repr=False)
    term_weights: NDArray[np.float32]
    phrase_terms: NDArray[np.int32]
    phrase_contexts: NDArray[np.int8]
    entry_starts: NDArray[np.int32]
    entry_nodes: NDArray[np.int32]
    entry_sources: NDArray[np.int8]
    entry_is_part: NDArray[np.bool_]
    entry_is_residual: NDArray[np.bool_]
    entry_rivals: NDArray[np.int32]  # The codes that share this phrase from a source as good or better.
    title_terms: NDArray[np.int32]  # By node.
    title_vagueness: NDArray[np.int8]  # By node: how often the title says "unspecified" or "without".
    has_plain_wording: NDArray[np.bool_]  # By node: whether a note that meant it would be recognised.
