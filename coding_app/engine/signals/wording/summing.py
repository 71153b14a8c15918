"""Each worded code's features: those of its best mention, and what all its mentions say together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding_app.engine import kernels
from coding_app.engine.arrays import Columns, Floats, Integers, among, expand_ranges, group_max
from coding_app.engine.reading import SECTIONS, Assertion, Certainty, Section
from coding_app.engine.signals.wording.fit import fit_features
from coding_app.engine.signals.wording.matching import Matcher, Places
from coding_app.engine.signals.wording.mentions import CLEARLY, SOURCE_DOUBTS, Mentions, as_mentions, choose_meanings
from coding_app.terminology import CodeSystem
from coding_app.terminology.book import Source

ABSENT_WORTH = 0.6  # A denied mention is a code's best only if it is much better worded than any other.
TELLING_SHARE = 0.5  # Of the quality of the code's best mention.
# Where a condition is named without being diagnosed.
ASIDES = [SECTIONS.index(section) for section in (Section.ALLERGIES, Section.INSTRUCTIONS, Section.MEDICATIONS)]
ADMISSION = SECTIONS.index(Section.ADMISSION_DIAGNOSES)
DIAGNOSES = SECTIONS.index(Section.DISCHARGE_DIAGNOSES)


@dataclass
class WordedCodes:
    """The codes whose wording is in a note, in order, each with its best mention and its features."""

    nodes: NDArray[np.int32]
    best: NDArray[np.int64]
    features: Columns
    mentions: Mentions
    closeness: Floats  # For each mention.


def find_worded_codes(matcher: Matcher, system: CodeSystem, places: Places) -> WordedCodes:
    lexicon = matcher.lexicon
    matches = matcher.match(places)
    fits = fit_features(lexicon, places, matches)
    meanings, absorbed = choose_meanings(lexicon, system, places, matches, fits["fit"])
    mentioned = matches.select(meanings.match)
    mentions = as_mentions(lexicon, places, meanings, mentioned)

    nodes, code_of_mention = np.unique(mentions.node, return_inverse=True)
    best = kernels.best_of_each(code_of_mention, meanings.quality * np.where(mentions.is_present, 1, ABSENT_WORTH))
    best_meaning, best_match = meanings.select(best), mentioned.select(best)
    is_refined = _is_refined(system, mentions, fits["is_subsumed"][meanings.match], nodes)
    features = {
        "quality": best_meaning.quality,
        "coverage": best_match.coverage,
        "note_coverage": best_match.note_coverage,
        "weight": best_match.weight,
        "terms": best_match.found,
        "missing_weight": matcher.phrase_totals[best_match.phrase] - best_match.weight,
        "source": lexicon.entry_sources[best_meaning.entry],
        "source_doubt": SOURCE_DOUBTS[lexicon.entry_sources[best_meaning.entry]],
        "is_indexed": lexicon.entry_sources[best_meaning.entry] >= Source.INDEX,
        "is_part": lexicon.entry_is_part[best_meaning.entry],
        "is_residual": lexicon.entry_is_residual[best_meaning.entry],
        "rivals": lexicon.entry_rivals[best_meaning.entry],
        "context": lexicon.phrase_contexts[best_match.phrase],
        "assertion": mentions.facts.assertion[best],
        "section": places.sections[best_match.anchor],
        "position": best_match.anchor / max(1, len(places.names)),
        **{name: column[best_meaning.match] for name, column in fits.items()},
        "is_refined": is_refined | among(nodes, absorbed),
        **_together(mentions, code_of_mention, len(nodes), places.sections[mentioned.anchor]),
    }
    return WordedCodes(
        nodes,
        best,
        {name: column.astype(np.float32) for name, column in features.items()},
        mentions,
        fits["closeness"][meanings.match],
    )


def _is_refined(
    system: CodeSystem, mentions: Mentions, is_subsumed: NDArray[np.bool_], nodes: Integers
) -> NDArray[np.bool_]:
    """Whether the note somewhere says it more exactly, in the words of a code of the same block of categories."""
    is_stated = mentions.is_whole & mentions.is_present
    vague = np.flatnonzero(is_stated & is_subsumed)
    exact = np.flatnonzero(is_stated & ~is_subsumed & (mentions.quality > CLEARLY))
    block = system.parents[system.categories[mentions.node]].astype(np.int64)

    tokens, owner = expand_ranges(mentions.first[exact], mentions.last[exact] + 1)
    said_exactly = block[exact[owner]] << 32 | tokens
    said_vaguely = block[vague] << 32 | mentions.first[vague]
    refined = vague[among(said_vaguely, said_exactly)]
    return among(nodes, mentions.node[refined])


def _together(mentions: Mentions, code_of_mention: Integers, size: int, sections: Integers) -> Columns:
    def count(rows: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(code_of_mention, rows, size)

    def highest(values: NDArray[Any]) -> Floats:
        return group_max(code_of_mention, values, size)

    def best_quality(rows: NDArray[np.bool_]) -> Floats:
        return highest(np.where(rows, mentions.quality, 0))

    def latest(rows: NDArray[np.bool_]) -> Floats:
        return highest(np.where(rows, mentions.first + 1, 0))

    # A stray half of a phrase elsewhere must not outvote the phrase itself being denied.
    is_strong = mentions.quality >= TELLING_SHARE * highest(mentions.quality)[code_of_mention]
    has_no_whole_rival = highest(mentions.is_whole)[code_of_mention] == 0
    is_telling = is_strong & (mentions.is_whole | has_no_whole_rival)

    certainty = mentions.facts.certainty
    supports = is_telling & mentions.is_present
    denies = is_telling & (certainty >= Certainty.NEGATED)
    is_stated = supports & (mentions.facts.assertion != Assertion.UNCERTAIN)
    is_listed = supports & (sections == DIAGNOSES)
    is_diagnosed = supports & ~among(sections, ASIDES)

    # The last word on a condition holds, unless the list of diagnoses has another.
    last_support = latest(is_diagnosed)
    ends_ruled_out = latest(denies & (certainty == Certainty.RULED_OUT)) > last_support
    is_denied_in_the_list = count(denies & (sections == DIAGNOSES)) > 0
    is_ruled_out = (ends_ruled_out | is_denied_in_the_list) & (count(is_listed) == 0)
    is_doubt_settled = (latest(denies) > last_support) & (count(is_stated | is_listed) == 0)
    return {
        "mentions": count(supports),
        "whole_mentions": count(supports & mentions.is_whole),
        "total_quality": count(np.where(mentions.is_present, mentions.quality, 0)),
        "present_quality": best_quality(mentions.is_present),
        "denials": count(is_telling & ~mentions.is_present),
        "stated_mentions": count(is_stated),
        "is_denied": (count(supports) == 0) | is_ruled_out | is_doubt_settled,
        "diagnosis_quality": best_quality(is_listed),
        "admission_quality": best_quality(supports & (sections == ADMISSION)),
        "is_aside": count(is_diagnosed) == 0,
    }
