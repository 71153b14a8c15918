"""The codes worth weighing for a note, and what each signal says of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.arrays import Columns, Floats, Integers, among, find, group_max, logit, top
from coding_app.engine.boosting.trees import Ranker
from coding_app.engine.kernels.compiled import best_of_each
from coding_app.engine.models.model import Fit, Habits
from coding_app.engine.ranking.prior import CATCH_ALLS, STATUS_CHAPTERS, SYMPTOM_CHAPTERS, apply_guidelines
from coding_app.engine.reading.cues import Assertion
from coding_app.engine.signals.habits import code_keys, entry_keys, learned_phrases, look_up
from coding_app.engine.signals.wording.observation import Observation, Observer
from coding_app.engine.signals.words import word_scores
from coding_app.terminology import CodeSystem
from coding_app.terminology.claims.edits import conflicts_with_patient

FROM_WORDING, FROM_HSLDA, FROM_WORDS, FROM_PHRASES = 150, 60, 60, 50
SHOWN_PRECISION, SHOWN_CHARTS = 0.45, 3  # A learned phrase is evidence from here on.


@dataclass
class Candidates:
    """The arrays run parallel to `nodes`, which is sorted."""

    nodes: NDArray[np.int64]
    is_found: NDArray[np.bool_]  # By a signal, and not only because it was asked about.
    features: Columns
    start: Floats  # The starter's log-odds.
    paths: NDArray[np.int64]  # Each node, its parent, and so on, padded with -1.
    path_probabilities: Floats  # HSLDA's, for each of those, padded with 1.
    hslda: Floats
    mention: NDArray[np.int64]  # Its best row of the note's mentions, or -1.
    phrase: NDArray[np.int64]  # Its best learned phrase among the note's phrases, or -1.


def tree_paths(system: CodeSystem, nodes: Integers) -> NDArray[np.int64]:
    levels = [np.asarray(nodes, dtype=np.int64)]
    while np.any(levels[-1] >= 0):
        levels.append(np.where(levels[-1] >= 0, system.parents[levels[-1]], -1))
    return np.stack(levels, axis=1)


class CandidateFinder:
    def __init__(self, observer: Observer, wording_ranker: str) -> None:
        self.observer = observer
        self.system = observer.system
        self._wording_ranker = Ranker(wording_ranker)

    def find(
        self, fit: Fit, seen: Observation, words: Integers, mix: Floats, also: Integers, least: int = 0
    ) -> Candidates:
        """`also` are weighed whatever the signals say. HSLDA makes the number up to `least`."""
        size, wording = len(self.system), seen.wording
        tree, hslda = fit.posterior.node_and_label_proba(mix)
        word = word_scores(fit.words, words, size) if fit.words else np.zeros(size)
        worded = self._wording_ranker.correct(np.zeros(len(wording.nodes)), wording.features)
        # Only a billable code is suggested, or a broader one that the training charts really carry.
        allowed = self.system.leaves[wording.nodes] | (fit.code_counts[wording.nodes] > 0)
        phrase_nodes, phrase_places, phrase_features = _phrase_features(fit, seen)
        chosen: list[Integers] = [
            wording.nodes[top(np.exp(worded) * allowed, FROM_WORDING)],
            top(hslda, max(FROM_HSLDA, least)),
            top(word, FROM_WORDS),
            phrase_nodes[top(phrase_features["phrase_precision"], FROM_PHRASES)],
        ]
        nodes = np.unique(np.concatenate([*chosen, also])).astype(np.int64)
        paths = tree_paths(self.system, nodes)
        path_probabilities = np.where(paths >= 0, tree[paths], 1)
        own_hslda = np.where(hslda[nodes] > 0, hslda[nodes], tree[nodes])

        worded_columns = wording.features | {"wording_logit": worded, "mention": wording.best + 1}
        if fit.habits:
            worded_columns |= _habit_features(fit.habits, seen, worded)
        features = _aligned(wording.nodes, worded_columns, nodes)
        features |= _aligned(phrase_nodes, phrase_features | {"phrase": phrase_places + 1}, nodes)
        mention, phrase = (features.pop(name).astype(np.int64) - 1 for name in ("mention", "phrase"))
        features["wording_logit"] = np.where(mention >= 0, features["wording_logit"], -10)
        features |= self.observer.title_features(nodes, seen.term_numbers)
        features |= self._code_features(fit, seen, nodes, paths)
        category = self.system.categories[nodes]
        in_category = np.unique(category, return_inverse=True)[1]
        features |= {
            "hslda_logit": logit(own_hslda),
            "hslda_category": logit(tree[category]),
            "hslda_lift": logit(own_hslda) - np.log((fit.code_counts[nodes] + 0.1) / (fit.charts + 1)),
            "word_score": word[nodes],
            "word_lift": word[nodes] / np.sqrt((fit.code_counts[nodes] + 1) / (fit.charts + 1)),
            "word_category": _category_sums(self.system, word, nodes),
            "word_margin": word[nodes] - group_max(in_category, word[nodes], len(nodes))[in_category],
            "category_wording": group_max(self.system.categories[wording.nodes], worded, size, -10)[category],
        }
        # With no wording in the note, topics alone speak for a code: faintly, until they come from real charts.
        trust = 0.02 + 0.3 * fit.charts / (fit.charts + 100)
        start = np.maximum(features["wording_logit"], logit(trust * own_hslda + 1e-5))
        features["start"] = start = apply_guidelines(start, features)
        is_found = among(nodes, np.concatenate(chosen))
        return Candidates(nodes, is_found, features, start, paths, path_probabilities, own_hslda, mention, phrase)

    def _code_features(self, fit: Fit, seen: Observation, nodes: Integers, paths: Integers) -> Columns:
        system = self.system
        chapters = paths[np.arange(len(nodes)), (paths >= 0).sum(axis=1) - 1]
        conflicts = [
            conflicts_with_patient(system, system.codes[node], age=seen.age, sex=seen.sex) for node in nodes.tolist()
        ]
        category_counts = _category_sums(system, fit.code_counts, nodes)
        return {
            "frequency": fit.code_counts[nodes] / max(1, fit.charts),
            "category_frequency": category_counts / max(1, fit.charts),
            "category_share": (fit.code_counts[nodes] + 0.1) / (category_counts + 1),
            "chapter": chapters,
            "is_billable": system.leaves[nodes],
            "is_symptom": among(chapters, [system.index.get(code, -1) for code in SYMPTOM_CHAPTERS]),
            "is_status": among(chapters, [system.index.get(code, -1) for code in STATUS_CHAPTERS]),
            "conflicts_with_patient": np.array(conflicts, dtype=bool),
            "has_diagnoses": np.full(len(nodes), seen.has_diagnoses),
            "has_sections": np.full(len(nodes), seen.has_sections),
            "is_catch_all": among(nodes, [system.index.get(code, -1) for code in CATCH_ALLS]),
            "note_length": np.full(len(nodes), seen.length),
        }


def _category_sums(system: CodeSystem, values: Floats | Integers, nodes: Integers) -> NDArray[np.float64]:
    """For each node, the sum of `values` over its whole category."""
    nonzero = np.flatnonzero(values != 0)
    sums = np.bincount(system.categories[nonzero], values[nonzero], len(system))
    return sums[system.categories[nodes]].astype(np.float64)


def _aligned(owners: Integers, columns: Columns, nodes: Integers) -> Columns:
    """Columns that belong to sorted `owners`, laid out for `nodes`, with 0 for a node that has none."""
    places, known = find(owners, nodes)
    table = np.zeros((len(columns), len(nodes)))
    table[:, known] = np.array(list(columns.values()))[:, places[known]]
    return dict(zip(columns, table, strict=True))


def _habit_features(habits: Habits, seen: Observation, worded: Floats) -> Columns:
    """How often this wording was really coded, shrunk towards what the wording alone suggests."""
    expected = 1 / (1 + np.exp(-worded))
    features = {}
    for name, tally, keys in (("entry", habits.entries, entry_keys), ("code", habits.codes, code_keys)):
        times, coded = look_up(tally, keys(seen.wording))
        features[f"{name}_seen"] = times
        features[f"{name}_coded"] = coded
        features[f"{name}_rate"] = (coded + 1.5 * expected) / (times + 1.5)
    return features


def _phrase_features(fit: Fit, seen: Observation) -> tuple[Integers, Integers, Columns]:
    """The codes that have a learned phrase in the note, the phrase if it is fit to show, and their features."""
    nothing: Integers = np.zeros(0, dtype=np.int64)
    rows, places = learned_phrases(fit.habits, seen) if fit.habits else (nothing, nothing)
    owners, times, coded = nothing, nothing, nothing
    if fit.habits:
        owners, times, coded = (
            fit.habits.phrase_nodes[rows],
            fit.habits.phrases.seen[rows],
            fit.habits.phrases.coded[rows],
        )
    nodes, group = np.unique(owners, return_inverse=True)
    precision, recall = (coded - 0.5) / (times + 1), coded / np.maximum(fit.code_counts[owners], 1)
    is_denied = seen.phrases.assertion[places] >= Assertion.FAMILY
    best = best_of_each(group, precision * np.sqrt(recall) * np.where(is_denied, 0.7, 1))
    is_shown = (precision[best] >= SHOWN_PRECISION) & (coded[best] >= SHOWN_CHARTS) & ~is_denied[best]
    features = {
        "phrase_precision": precision[best],
        "phrase_recall": recall[best],
        "phrase_charts": coded[best],
        "phrase_is_denied": is_denied[best],
        "phrase_top_precision": group_max(group, precision, len(nodes)),
        "phrase_top_recall": group_max(group, recall, len(nodes)),
        "phrase_total": np.bincount(group, precision * recall, len(nodes)),
    }
    return nodes, np.where(is_shown, places[best], -1), features
