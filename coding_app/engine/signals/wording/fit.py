"""How tightly a matched phrase fits its place, and whether a better phrase has a claim on the same words."""

from typing import NamedTuple

import numpy as np

from coding_app.engine import kernels
from coding_app.engine.arrays import Columns, Floats, Integers, expand_ranges, group_max
from coding_app.engine.signals.wording.lexicon import Lexicon
from coding_app.engine.signals.wording.matching import WHOLE, Matches, Places
from coding_app.engine.signals.wording.titles import Requirement

# What is left of a match's fit for each of these.
PER_GAP = 0.88  # A term within it that is not its own.
PER_BREAK = 0.75  # A comma, bracket, number or conjunction within it.
IF_SUBSUMED = 0.55  # A phrase that says more takes it in.
IF_BORROWING = 0.7  # It reaches into another phrase for a term.
IF_TAKEN = 0.8  # It is not whole, and a whole phrase has its place.
IF_WEIGHTLESS = 0.75  # Common terms say less; from FULL_WEIGHT nothing is taken off.
FULL_WEIGHT = 12
COVERAGE_POWER = 3

LONG_PHRASE = 4  # Terms. So long a title is often written with a comma or two.
BREAKS_IN_A_LONG_PHRASE = 2
REQUIREMENT_WEIGHT = 0.5  # "History of stroke" says more than "stroke", though the words that they match are the same.
GAP_WEIGHT = 0.1
ROUNDING = 0.01


class _Claims(NamedTuple):
    """For each place, the whole and close phrase over it that says the most. Where there is none, `says` is 0."""

    says: Floats
    phrase: Integers
    first: Integers
    last: Integers


def fit_features(lexicon: Lexicon, places: Places, matches: Matches) -> Columns:
    """A row for each match."""
    anchor, first, last = matches.anchor, matches.first, matches.last
    gap = last - first + 1 - matches.found
    breaks = places.breaks[last] - places.breaks[first]
    is_whole = matches.coverage >= WHOLE
    is_long = matches.found >= LONG_PHRASE
    has_requirement = lexicon.phrase_contexts[matches.phrase] != Requirement.PRESENT
    says = matches.weight + np.where(has_requirement, REQUIREMENT_WEIGHT, 0)

    is_close = (gap - breaks <= 1) & (breaks <= np.where(is_long, BREAKS_IN_A_LONG_PHRASE, 0))
    claims = _claims(matches, np.flatnonzero(is_whole & is_close), says, gap, len(places.names))
    is_claimed_term = (lexicon.phrase_terms[claims.phrase] == places.numbers[:, None]).any(axis=1)
    is_inside = (claims.first[anchor] <= first) & (claims.last[anchor] >= last)
    is_subsumed = is_inside & is_claimed_term[anchor] & (claims.says[anchor] > says + ROUNDING)
    is_borrowing = ~is_inside & ((claims.first[first] < first) | (claims.last[last] > last))
    is_taken = ~is_whole & (claims.says[anchor] > 0)

    fit = (
        matches.coverage**COVERAGE_POWER
        * PER_GAP ** gap.clip(min=0)
        * PER_BREAK ** np.where(is_long, breaks / (BREAKS_IN_A_LONG_PHRASE + 1), breaks)
        * np.where(is_subsumed, IF_SUBSUMED, 1)
        * np.where(is_borrowing, IF_BORROWING, 1)
        * np.where(is_taken, IF_TAKEN, 1)
        * (IF_WEIGHTLESS + (1 - IF_WEIGHTLESS) * np.minimum(1, matches.weight / FULL_WEIGHT))
    )
    best_fit_here = group_max(anchor, fit, len(places.names))
    return {
        "fit": fit,
        "closeness": PER_GAP ** gap.clip(min=0)
        * PER_BREAK ** np.where(is_long, breaks / (BREAKS_IN_A_LONG_PHRASE + 1), breaks),
        "gap": gap,
        "breaks": breaks,
        "is_subsumed": is_subsumed,
        "is_borrowing": is_borrowing,
        "claim_margin": says - claims.says[anchor],
        "fit_margin": fit - best_fit_here[anchor],
        "word_before": _neighbour_weight(lexicon, places, first, -1),
        "word_after": _neighbour_weight(lexicon, places, last, 1),
    }


def _claims(matches: Matches, claimants: Integers, says: Floats, gap: Integers, size: int) -> _Claims:
    covered, owner = expand_ranges(matches.first[claimants], matches.last[claimants] + 1)
    bidders = claimants[owner]
    won = kernels.best_of_each(covered, says[bidders] - GAP_WEIGHT * gap[bidders])
    place, winner = covered[won], bidders[won]

    claims = _Claims(np.zeros(size), np.zeros(size, dtype=np.int64), np.arange(size), np.arange(size))
    claims.says[place] = says[winner]
    claims.phrase[place] = matches.phrase[winner]
    claims.first[place] = matches.first[winner]
    claims.last[place] = matches.last[winner]
    return claims


def _neighbour_weight(lexicon: Lexicon, places: Places, ends: Integers, step: int) -> Floats:
    """The weight of a term that touches the phrase, or -1: "pain" is less sure beside "flank"."""
    beside = np.clip(ends + step, 0, max(0, len(places.names) - 1))
    is_adjacent = (beside != ends) & (np.abs(places.tokens[beside] - places.tokens[ends]) <= 1)
    is_in_clause = places.clause[beside] == places.clause[ends]
    return np.where(is_adjacent & is_in_clause, lexicon.term_weights[places.numbers[beside]], -1)
