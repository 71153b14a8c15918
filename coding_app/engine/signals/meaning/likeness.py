"""From the similarities of a note's phrases and the codes' texts, to what they say of each code."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats, Integers, expand_ranges, group_max, top
from coding_app.engine.signals.meaning.phrases import Phrase
from coding_app.engine.signals.meaning.targets import Targets
from coding_app.terminology import CodeSystem

LEAST_SIMILARITY = 0.5
TEXTS_PER_PHRASE = 25
PHRASES_AT_ONCE = 128  # Bounds the table of similarities.
MOST_CODES = 400
TIED_WITHIN = 0.03
CLOSE = 0.7  # From here, a phrase counts as another mention of the code.


@dataclass
class Likeness:
    """The arrays run parallel to `nodes`, which is sorted."""

    nodes: NDArray[np.int64]
    features: Columns
    first: Integers  # The tokens of its closest phrase, where the note first has that.
    last: Integers


@dataclass
class Pairs:
    """A row for each phrase and each code that is near it."""

    phrase: Integers
    node: Integers
    similarity: Floats


def near_pairs(phrases: NDArray[np.float32], texts: NDArray[np.float32], targets: Targets) -> Pairs:
    """Both matrices have a unit vector in each row."""
    nearest = [np.zeros(0, dtype=np.int64)]
    similarities = [np.zeros(0, dtype=np.float32)]
    for start in range(0, len(phrases), PHRASES_AT_ONCE):
        for row in phrases[start : start + PHRASES_AT_ONCE] @ texts.T:
            near = np.flatnonzero(row >= LEAST_SIMILARITY)
            nearest.append(near[top(row[near], TEXTS_PER_PHRASE)])
            similarities.append(row[nearest[-1]])
    text = np.concatenate(nearest)
    phrase = np.repeat(np.arange(len(phrases)), [len(near) for near in nearest[1:]])
    entries, owners = expand_ranges(targets.entry_starts[text], targets.entry_starts[text + 1])
    pairs = Pairs(phrase[owners], targets.entry_nodes[entries], np.concatenate(similarities)[owners])

    # A code has several texts, of which the closest counts.
    rows = _best_rows(pairs.node.astype(np.int64) * len(phrases) + pairs.phrase, pairs.similarity)
    return Pairs(pairs.phrase[rows], pairs.node[rows], pairs.similarity[rows])


def sum_up(system: CodeSystem, phrases: list[Phrase], pairs: Pairs, worded: Floats) -> Likeness:
    """`worded` is, for each phrase, the quality of the best wording of any code that was found within it."""
    is_billable = system.leaves[pairs.node]
    closest = group_max(pairs.phrase, pairs.similarity * is_billable, len(phrases))[pairs.phrase]
    margin = np.minimum(pairs.similarity - closest, 0)
    ties = np.bincount(pairs.phrase, is_billable & (margin > -TIED_WITHIN), len(phrases))
    repeats = np.array([len(phrase.places) for phrase in phrases], dtype=np.int64)
    mentions = np.bincount(pairs.node, repeats[pairs.phrase] * (pairs.similarity >= CLOSE), len(system))
    categories = system.categories[pairs.node]
    in_category = group_max(categories, pairs.similarity, len(system))[categories]

    # A code's best phrase is close to it, and not closer to another.
    merit = pairs.similarity + margin
    rows = _best_rows(pairs.node, merit)
    rows = np.sort(rows[top(1 + merit[rows], MOST_CODES)])
    best = pairs.phrase[rows]
    places = [phrases[number].places[0] for number in best.tolist()]
    # For a code that is near no phrase each is 0, so each is made to rise from there.
    features: Columns = {
        "meaning_similarity": pairs.similarity[rows],
        "meaning_lead": 1 + margin[rows],
        "meaning_category_lead": 1 + pairs.similarity[rows] - in_category[rows],
        "meaning_category": in_category[rows],
        "meaning_alone": 1 / np.maximum(1, ties[best]),
        "meaning_mentions": mentions[pairs.node[rows]],
        "meaning_words": np.array([len(tokens) for tokens in places]),
        "meaning_unclaimed": 1 - np.minimum(1, worded[best]),
    }
    return Likeness(
        nodes=pairs.node[rows].astype(np.int64),
        features={name: column.astype(np.float32) for name, column in features.items()},
        first=np.array([tokens[0] for tokens in places], dtype=np.int32),
        last=np.array([tokens[-1] for tokens in places], dtype=np.int32),
    )


def _best_rows(keys: Integers, values: Floats) -> NDArray[np.int64]:
    """The row with the highest value for each key, in the order of the keys."""
    order = np.lexsort((-values, keys))
    return order[np.unique(keys[order], return_index=True)[1]]
