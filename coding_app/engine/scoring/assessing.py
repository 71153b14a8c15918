"""From an observed chart to a probability for each candidate code."""

import numpy as np

from coding_app.engine.arrays import Integers, sigmoid
from coding_app.engine.boosting import Ranker
from coding_app.engine.models import Model
from coding_app.engine.ranking import apply_context, context_features, find_candidates, mentions_in
from coding_app.engine.reading import ParsedNote
from coding_app.engine.scoring.evidence import Assessment, Evidence
from coding_app.engine.signals import Fit, ObservedChart, Panel, TopicOpinion, TopicSignal


class Assessor:
    def __init__(self, model: Model, panel: Panel) -> None:
        self._system = model.system
        self._panel = panel
        self._context_ranker = Ranker(model.context_ranker)
        self._text_rankers: dict[int, Ranker] = {}

    def assess(self, fit: Fit, note: ParsedNote, chart: ObservedChart, assigned: Integers, wanted: int) -> Assessment:
        """The `assigned` nodes are always among the candidates, and HSLDA makes their number up to `wanted`."""
        opinions = self._panel.read(fit, chart)
        topics = opinions.get(TopicSignal.name)
        if not isinstance(topics, TopicOpinion):  # HSLDA's probability is shown even where it is not weighed.
            topics = TopicOpinion(self._system, fit, chart)
        asked_about = np.union1d(topics.likeliest(wanted), assigned)
        if not opinions:
            hslda = topics.probabilities(asked_about)
            return Assessment(asked_about, hslda, hslda, fit.code_counts[asked_about])

        candidates = find_candidates(self._system, fit, opinions, chart.stay, asked_about)
        nodes = candidates.nodes
        from_text = self._text_ranker(fit).correct(candidates.start, candidates.features)
        context = context_features(self._system, fit, candidates, from_text, np.searchsorted(nodes, assigned))
        in_context = self._context_ranker.correct(apply_context(from_text, context), context)
        return Assessment(
            nodes=nodes,
            probabilities=sigmoid(in_context),
            hslda=topics.probabilities(nodes),
            examples=fit.code_counts[nodes],
            evidence=Evidence(note, list(opinions.values()), mentions_in(opinions), candidates, sigmoid(from_text)),
        )

    def _text_ranker(self, fit: Fit) -> Ranker:
        """Read on first use: most charts need no fold's."""
        if id(fit) not in self._text_rankers:
            self._text_rankers[id(fit)] = Ranker(fit.text_ranker)
        return self._text_rankers[id(fit)]
