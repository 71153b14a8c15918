"""From matched phrases to each code's mentions, and the features that sum them up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats, Integers, among, expand_ranges, group_max
from coding_app.engine.kernels.compiled import best_of_each
from coding_app.engine.reading.cues import Assertion
from coding_app.engine.reading.note import SECTIONS
from coding_app.engine.reading.sections import Section
from coding_app.engine.signals.wording.links import presumed_links
from coding_app.engine.signals.wording.matching import WHOLE, Matcher, Matches, Places
from coding_app.engine.signals.wording.titles import Context
from coding_app.terminology import CodeSystem

CLEARLY = 0.6
MOST_CODES = 400
# Where a condition is named without being diagnosed.
ASIDES = [SECTIONS.index(section) for section in (Section.ALLERGIES, Section.INSTRUCTIONS, Section.MEDICATIONS)]
ADMISSION = SECTIONS.index(Section.ADMISSION_DIAGNOSES)
DIAGNOSES = SECTIONS.index(Section.DISCHARGE_DIAGNOSES)


@dataclass
class Mentions:
    """One row for each code at each place, sorted by code. `first` and `last` are tokens."""

    node: NDArray[np.int32]
    entry: NDArray[np.int32]
    first: NDArray[np.int32]
    last: NDArray[np.int32]
    assertion: NDArray[np.int8]
    quality: NDArray[np.float32]  # About 1 for a whole, tight phrase that no longer phrase takes in.
    is_whole: NDArray[np.bool_]
    is_present: NDArray[np.bool_]  # Said of this patient, and not denied.


@dataclass
class Wording:
    """The codes whose wording is in a note, in order, each with its best mention and its features."""

    nodes: NDArray[np.int32]
    best: NDArray[np.int64]
    features: Columns
    mentions: Mentions


def find_wording(matcher: Matcher, system: CodeSystem, places: Places) -> Wording:
    lexicon = matcher.lexicon
    matches = matcher.match(places)
    shape = _shape(matcher, places, matches)
    entry, match = expand_ranges(lexicon.entry_starts[matches.phrase], lexicon.entry_starts[matches.phrase + 1])
    trust = (
        1
        - 0.03 * lexicon.entry_sources[entry]
        - 0.1 * lexicon.entry_is_part[entry]
        - 0.1 * lexicon.entry_is_residual[entry]
        - 0.07 * np.log1p(lexicon.entry_rivals[entry]).clip(max=4)
    )
    quality = shape["fit"][match] * trust
    node = lexicon.entry_nodes[entry]

    # One mention for a code in a clause, and only the codes that stand a chance.
    strongest = group_max(node, quality, len(system))
    worded = strongest[strongest > 0]
    least = np.partition(worded, -MOST_CODES)[-MOST_CODES] if len(worded) > MOST_CODES else 0
    rows = np.flatnonzero((strongest[node] >= least) & (quality >= 0.4 * strongest[node]))
    clauses = places.clause[matches.anchor[match[rows]]]
    rows = rows[best_of_each(node[rows].astype(np.int64) * (len(places.clause) + 1) + clauses, quality[rows])]
    is_clear = (quality[rows] > CLEARLY) & (places.assertions[matches.anchor[match[rows]]] < Assertion.FAMILY)
    repeats, linked, absorbed = presumed_links(system, node[rows], is_clear)
    rows, node = np.append(rows, rows[repeats]), np.append(node[rows], linked).astype(np.int32)
    rows, node = rows[order := np.argsort(node, kind="stable")], node[order]
    entry, match, quality = entry[rows], match[rows], quality[rows]

    chosen = matches.select(match)
    assertion = places.assertions[chosen.anchor]
    has_context = lexicon.phrase_contexts[chosen.phrase] != Context.PRESENT
    mentions = Mentions(
        node=node,
        entry=entry.astype(np.int32),
        first=places.tokens[chosen.first].astype(np.int32),
        last=places.last_tokens[chosen.last].astype(np.int32),
        assertion=assertion.astype(np.int8),
        quality=quality.astype(np.float32),
        is_whole=chosen.coverage >= WHOLE,
        is_present=(assertion < Assertion.FAMILY) | has_context,
    )
    nodes, group = np.unique(node, return_inverse=True)
    best = best_of_each(group, quality * np.where(mentions.is_present, 1, 0.6))
    features = {
        "quality": quality[best],
        "coverage": chosen.coverage[best],
        "note_coverage": chosen.note_coverage[best],
        "weight": chosen.weight[best],
        "terms": chosen.found[best],
        "missing_weight": matcher.phrase_totals[chosen.phrase[best]] - chosen.weight[best],
        "source": lexicon.entry_sources[entry[best]],
        "is_part": lexicon.entry_is_part[entry[best]],
        "is_residual": lexicon.entry_is_residual[entry[best]],
        "rivals": lexicon.entry_rivals[entry[best]],
        "context": lexicon.phrase_contexts[chosen.phrase[best]],
        "assertion": assertion[best],
        "section": places.sections[chosen.anchor[best]],
        "position": chosen.anchor[best] / max(1, len(places.names)),
        **{name: column[match[best]] for name, column in shape.items()},
        "is_refined": _is_refined(system, mentions, shape["is_subsumed"][match], nodes) | among(nodes, absorbed),
        **_tallies(mentions, group, best, places.sections[chosen.anchor]),
    }
    return Wording(nodes, best, {name: column.astype(np.float32) for name, column in features.items()}, mentions)


def _shape(matcher: Matcher, places: Places, matches: Matches) -> Columns:
    """How tightly each phrase fits its place, and whether a better phrase has a claim on the same words."""
    gap = matches.last - matches.first + 1 - matches.found
    breaks = places.breaks[matches.last] - places.breaks[matches.first]
    is_whole = matches.coverage >= WHOLE
    # "History of stroke" says more than "stroke", though the words that they match are the same.
    says = matches.weight + 0.5 * (matcher.lexicon.phrase_contexts[matches.phrase] != Context.PRESENT)

    # Each place belongs to the whole, close phrase over it that says the most.
    size = len(places.names)
    firm = np.flatnonzero(is_whole & (gap - breaks <= 1) & (breaks <= np.where(matches.found >= 4, 2, 0)))
    covered, owner = expand_ranges(matches.first[firm], matches.last[firm] + 1)
    winners = best_of_each(covered, says[firm[owner]] - 0.1 * gap[firm[owner]])
    claim, claim_first, claim_last = np.zeros(size), np.arange(size), np.arange(size)
    claimant = firm[owner[winners]]
    claim_phrase = np.zeros(size, dtype=np.int64)
    claim[covered[winners]], claim_phrase[covered[winners]] = says[claimant], matches.phrase[claimant]
    claim_first[covered[winners]], claim_last[covered[winners]] = matches.first[claimant], matches.last[claimant]

    ends = (matches.first, matches.last)
    is_inside = (claim_first[matches.anchor] <= matches.first) & (claim_last[matches.anchor] >= matches.last)
    is_claimed_term = (matcher.lexicon.phrase_terms[claim_phrase] == places.numbers[:, None]).any(axis=1)
    is_subsumed = is_inside & is_claimed_term[matches.anchor] & (claim[matches.anchor] > says + 0.01)
    is_borrowing = ~is_inside & ((claim_first[ends[0]] < matches.first) | (claim_last[ends[1]] > matches.last))
    is_taken = ~is_whole & (claim[matches.anchor] > 0)
    fit = (
        matches.coverage**3
        * 0.88 ** gap.clip(min=0)
        * 0.75 ** np.where(matches.found >= 4, breaks / 3, breaks)
        * np.where(is_subsumed, 0.55, 1)
        * np.where(is_borrowing, 0.7, 1)
        * np.where(is_taken, 0.8, 1)
        * (0.75 + 0.25 * np.minimum(1, matches.weight / 12))
    )
    return {
        "fit": fit,
        "gap": gap,
        "breaks": breaks,
        "is_subsumed": is_subsumed,
        "is_borrowing": is_borrowing,
        "claim_margin": says - claim[matches.anchor],
        "fit_margin": fit - group_max(matches.anchor, fit, size)[matches.anchor],
        "word_before": _neighbour_weight(matcher, places, matches.first, -1),
        "word_after": _neighbour_weight(matcher, places, matches.last, 1),
    }


def _neighbour_weight(matcher: Matcher, places: Places, ends: Integers, step: int) -> Floats:
    """The weight of a term that touches the phrase: "pain" is less sure beside "flank"."""
    beside = np.clip(ends + step, 0, max(0, len(places.names) - 1))
    touches = (np.abs(places.tokens[beside] - places.tokens[ends]) <= 1) & (
        places.clause[beside] == places.clause[ends]
    )
    return np.where(touches & (beside != ends), matcher.lexicon.term_weights[places.numbers[beside]], -1)


def _is_refined(
    system: CodeSystem, mentions: Mentions, is_subsumed: NDArray[np.bool_], nodes: Integers
) -> NDArray[np.bool_]:
    """Whether the note somewhere says it more exactly, in the words of a code of the same section."""
    stated = mentions.is_whole & mentions.is_present
    vague = np.flatnonzero(stated & is_subsumed)
    exact = np.flatnonzero(stated & ~is_subsumed & (mentions.quality > CLEARLY))
    section = system.parents[system.categories[mentions.node]].astype(np.int64)
    tokens, owner = expand_ranges(mentions.first[exact], mentions.last[exact] + 1)
    is_covered = among(section[vague] << 32 | mentions.first[vague], section[exact[owner]] << 32 | tokens)
    return among(nodes, mentions.node[vague[is_covered]])


def _tallies(mentions: Mentions, group: Integers, best: Integers, sections: Integers) -> Columns:
    """What all of a code's mentions say together."""
    size = len(best)

    def count(rows: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(group, rows, size)

    def highest(values: NDArray[Any]) -> Floats:
        return group_max(group, values, size)

    # A stray half of a phrase elsewhere must not outvote the phrase itself being denied.
    is_telling = mentions.quality >= 0.5 * highest(mentions.quality)[group]
    is_telling &= mentions.is_whole | (highest(mentions.is_whole)[group] == 0)
    supports = is_telling & mentions.is_present
    is_stated = supports & (mentions.assertion != Assertion.UNCERTAIN)
    in_diagnoses = supports & (sections == DIAGNOSES)
    place = mentions.first + 1
    last_support = highest(place * (supports & ~among(sections, ASIDES)))
    is_ruled_out = highest(place * (is_telling & (mentions.assertion == Assertion.RULED_OUT))) > last_support
    is_ruled_out |= count(is_telling & (mentions.assertion >= Assertion.NEGATED) & (sections == DIAGNOSES)) > 0
    is_ruled_out &= count(in_diagnoses) == 0
    is_doubt_settled = highest(place * (is_telling & (mentions.assertion >= Assertion.NEGATED))) > last_support
    is_doubt_settled &= count(is_stated | in_diagnoses) == 0
    return {
        "mentions": count(supports),
        "whole_mentions": count(supports & mentions.is_whole),
        "total_quality": count(mentions.quality * mentions.is_present),
        "present_quality": highest(mentions.quality * mentions.is_present),
        "denials": count(is_telling & ~mentions.is_present),
        "stated_mentions": count(is_stated),
        "is_denied": (count(supports) == 0) | is_ruled_out | is_doubt_settled,
        "diagnosis_quality": highest(mentions.quality * in_diagnoses),
        "admission_quality": highest(mentions.quality * (supports & (sections == ADMISSION))),
        "is_aside": count(supports & ~among(sections, ASIDES)) == 0,
    }
