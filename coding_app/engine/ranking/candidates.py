"""The codes worth weighing for a note, and what each signal says of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding_app.encounter import Stay
from coding_app.engine.arrays import Columns, Floats, Integers, among
from coding_app.engine.ranking.prior import apply_prior
from coding_app.engine.signals import (
    UNWORDED,
    Fit,
    Mentions,
    Opinion,
    TopicOpinion,
    TopicSignal,
    WordingOpinion,
    WordingSignal,
)
from coding_app.terminology import CodeSystem
from coding_app.terminology.claims import conflicts_with_patient

# Rules and flags ask for these by name. In a model without their signal, they are 0.
NAMED_BY_RULES = (
    *("quality", "present_quality", "diagnosis_quality", "admission_quality", "coverage", "weight", "context"),
    *("is_subsumed", "is_refined", "is_denied", "is_aside", "place_margin", "title_vagueness", "wording_logit"),
    *("has_diagnoses", "has_sections", "entry_rate", "phrase_precision", "hslda_logit", "word_score"),
)


@dataclass
class TreeProbabilities:
    """HSLDA's, for each candidate itself and for each node on its path."""

    own: Floats
    along_path: Floats


@dataclass
class Candidates:
    """The arrays run parallel to `nodes`, which is sorted. A candidate is an index into them."""

    nodes: NDArray[np.int64]
    is_proposed: NDArray[np.bool_]  # By a signal, and not only asked about.
    features: Columns
    start: Floats  # The log-odds before any trained ranker.
    paths: NDArray[np.int64]
    hslda: TreeProbabilities | None
    first_token: Integers  # Of its best mention. With none, the first comes after the last.
    last_token: Integers

    def share_words_with(self, others: Integers) -> NDArray[np.bool_]:
        """For each candidate and each of `others`, whether their best mentions overlap."""
        first, last = self.first_token, self.last_token
        return (first[:, None] <= last[others]) & (last[:, None] >= first[others])


def find_candidates(
    system: CodeSystem, fit: Fit, opinions: dict[str, Opinion], stay: Stay, asked_about: Integers
) -> Candidates:
    """The nodes in `asked_about` are weighed whatever the signals say."""
    proposed = np.concatenate([opinion.proposals() for opinion in opinions.values()])
    nodes = np.union1d(proposed, asked_about).astype(np.int64)
    paths = system.paths(nodes)

    features = _code_features(system, fit, stay, nodes, paths)
    for opinion in opinions.values():
        features |= opinion.features(nodes)
    for name in NAMED_BY_RULES:
        if name not in features:
            features[name] = np.zeros(len(nodes))
    start = _highest_start(opinions, nodes)
    for opinion in opinions.values():
        start = opinion.revise(nodes, start, features)
    start = apply_prior(start, features)
    for opinion in opinions.values():
        start = opinion.decide(nodes, start, features)
    features["start"] = start

    first_token, last_token = _best_mention_bounds(opinions, nodes)
    return Candidates(
        nodes=nodes,
        is_proposed=among(nodes, proposed),
        features=features,
        start=features["start"],
        paths=paths,
        hslda=_tree_probabilities(opinions, nodes, paths),
        first_token=first_token,
        last_token=last_token,
    )


def mentions_in(opinions: dict[str, Opinion]) -> Mentions:
    wording = opinions.get(WordingSignal.name)
    return wording.seen.worded.mentions if isinstance(wording, WordingOpinion) else Mentions.none()


def _highest_start(opinions: dict[str, Opinion], nodes: Integers) -> Floats:
    starts = [start for opinion in opinions.values() if (start := opinion.start(nodes)) is not None]
    return np.max(starts, axis=0) if starts else np.full(len(nodes), UNWORDED)


def _best_mention_bounds(opinions: dict[str, Opinion], nodes: Integers) -> tuple[Integers, Integers]:
    wording, mentions = opinions.get(WordingSignal.name), mentions_in(opinions)
    rows = wording.best_mentions(nodes) if isinstance(wording, WordingOpinion) else np.full(len(nodes), -1)
    # Row -1 is the one added here, which overlaps nothing.
    return np.append(mentions.first, -1)[rows], np.append(mentions.last, -2)[rows]


def _tree_probabilities(opinions: dict[str, Opinion], nodes: Integers, paths: Integers) -> TreeProbabilities | None:
    topics = opinions.get(TopicSignal.name)
    if not isinstance(topics, TopicOpinion):
        return None
    return TreeProbabilities(topics.probabilities(nodes), topics.along(paths))


def _code_features(system: CodeSystem, fit: Fit, stay: Stay, nodes: Integers, paths: Integers) -> Columns:
    """What is known of each code without reading the note."""
    scheme = system.scheme
    depths = (paths >= 0).sum(axis=1)
    chapters = paths[np.arange(len(nodes)), depths - 1]
    counts = fit.code_counts[nodes]
    category_counts = system.category_sums(fit.code_counts, nodes)
    codes = [system.codes[node] for node in nodes.tolist()]
    conflicts = [conflicts_with_patient(system, code, age=stay.age, sex=stay.sex) for code in codes]
    return {
        "frequency": counts / max(1, fit.charts),
        "category_frequency": category_counts / max(1, fit.charts),
        "category_share": (counts + 0.1) / (category_counts + 1),
        "chapter": chapters,
        "is_billable": system.leaves[nodes],
        "is_symptom": chapters == system.index.get(scheme.symptom_chapter, -1),
        "is_status": chapters == system.index.get(scheme.status_chapter, -1),
        "is_catch_all": among(nodes, [system.index.get(code, -1) for code in scheme.catch_alls]),
        "conflicts_with_patient": np.array(conflicts, dtype=bool),
    }
