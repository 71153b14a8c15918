"""From matched phrases to each code's mentions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.arrays import Floats, Integers, expand_ranges, group_max
from coding_app.engine.reading import Facts
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.links import presumed_link
from coding_app.engine.signals.wording.matching import WHOLE, Matches, Places
from coding_app.engine.signals.wording.titles import Requirement
from coding_app.terminology import CodeSystem
from coding_app.terminology.book import SOURCE_DOUBT, Source

CLEARLY = 0.6  # The quality from which a mention is reasoned from.
MOST_CODES = 400
LEAST_SHARE = 0.4  # Of the quality of the code's best mention.

# What is taken off the trust in a wording.
PART_DOUBT = 0.1  # It is one side of a title's "and" or "or".
RESIDUAL_DOUBT = 0.1  # It is an "other" code's.
RIVAL_DOUBT, MOST_RIVAL_STEPS = 0.07, 4  # For each step in the logarithm of the number of codes that share it.
SOURCE_DOUBTS = np.array([SOURCE_DOUBT[source] for source in sorted(Source)])


@dataclass
class Mentions:
    """One row for each code at each place, sorted by code. `first` and `last` are tokens."""

    node: NDArray[np.int32]
    entry: NDArray[np.int32]
    first: NDArray[np.int32]
    last: NDArray[np.int32]
    facts: Facts
    quality: NDArray[np.float32]  # About 1 for a whole, tight phrase that no longer phrase takes in.
    is_whole: NDArray[np.bool_]
    is_present: NDArray[np.bool_]  # As the code asks: of the patient, or for a family history, of a relative.

    @classmethod
    def none(cls) -> "Mentions":
        numbers, flags = np.zeros(0, np.int32), np.zeros(0, bool)
        facts = Facts(np.zeros((3, 0), np.int8))
        return cls(numbers, numbers, numbers, numbers, facts, np.zeros(0, np.float32), flags, flags)


class Meanings(NamedTuple):
    """One row for each code that each match may mean. An entry of the lexicon ties a phrase to a code."""

    match: Integers
    entry: Integers
    node: Integers
    quality: Floats

    def select(self, rows: Integers) -> "Meanings":
        return Meanings(self.match[rows], self.entry[rows], self.node[rows], self.quality[rows])


def choose_meanings(
    lexicon: Lexicon, system: CodeSystem, places: Places, matches: Matches, fit: Floats
) -> tuple[Meanings, list[int]]:
    """The meanings that become mentions, sorted by code; and the nodes that a combination code stands in for."""
    meanings = _all_meanings(lexicon, matches, fit)
    meanings = _standing_a_chance(meanings, len(system))
    meanings = _best_in_each_clause(meanings, places.clause[matches.anchor])

    is_present = places.facts.is_present[matches.anchor]
    link = presumed_link(system, meanings.node, is_present[meanings.match] & (meanings.quality > CLEARLY))
    if link is None:
        return meanings, []
    count = len(meanings.node)
    meanings = meanings.select(np.append(np.arange(count), link.mentions))
    meanings.node[count:] = link.combination
    return meanings.select(np.argsort(meanings.node, kind="stable")), [link.absorbed]


def as_mentions(lexicon: Lexicon, places: Places, meanings: Meanings, matches: Matches) -> Mentions:
    """`matches` has a row for each meaning."""
    facts = places.facts.take(matches.anchor)
    meets_a_requirement = lexicon.phrase_contexts[matches.phrase] != Requirement.PRESENT
    return Mentions(
        node=meanings.node.astype(np.int32),
        entry=meanings.entry.astype(np.int32),
        first=places.tokens[matches.first].astype(np.int32),
        last=places.last_tokens[matches.last].astype(np.int32),
        facts=facts,
        quality=meanings.quality.astype(np.float32),
        is_whole=matches.coverage >= WHOLE,
        is_present=facts.is_present | meets_a_requirement,
    )


def _all_meanings(lexicon: Lexicon, matches: Matches, fit: Floats) -> Meanings:
    entry, match = expand_ranges(lexicon.entry_starts[matches.phrase], lexicon.entry_starts[matches.phrase + 1])
    trust = (
        1
        - SOURCE_DOUBTS[lexicon.entry_sources[entry]]
        - PART_DOUBT * lexicon.entry_is_part[entry]
        - RESIDUAL_DOUBT * lexicon.entry_is_residual[entry]
        - RIVAL_DOUBT * np.log1p(lexicon.entry_rivals[entry]).clip(max=MOST_RIVAL_STEPS)
    )
    return Meanings(match, entry, lexicon.entry_nodes[entry], fit[match] * trust)


def _standing_a_chance(meanings: Meanings, tree_size: int) -> Meanings:
    strongest = group_max(meanings.node, meanings.quality, tree_size)
    worded = strongest[strongest > 0]
    least = np.partition(worded, -MOST_CODES)[-MOST_CODES] if len(worded) > MOST_CODES else 0
    of_its_code = strongest[meanings.node]
    return meanings.select(np.flatnonzero((of_its_code >= least) & (meanings.quality >= LEAST_SHARE * of_its_code)))


def _best_in_each_clause(meanings: Meanings, clause_of_match: Integers) -> Meanings:
    code_and_clause = meanings.node.astype(np.int64) << 32 | clause_of_match[meanings.match]
    return meanings.select(kernels.best_of_each(code_and_clause, meanings.quality))
