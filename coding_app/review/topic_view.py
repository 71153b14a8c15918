"""A chart as HSLDA sees it: probabilities down the tree, and its words by topic."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from coding_app.charts.models import Chart
from coding_app.common.errors import InputError
from coding_app.registry.loading import model_for
from coding_app.registry.models import ModelVersion
from coding_app.review.highlights import Highlight

TOPIC_COLOURS = 8
WORDS_PER_TOPIC = 6


@dataclass(frozen=True)
class Node:
    code: str
    title: str
    probability: float | None
    has_children: bool


class Tree:
    """The chart's code system, with HSLDA's probability at each node if the chart has been scored."""

    def __init__(self, chart: Chart, *, with_probabilities: bool = True) -> None:
        self._system = chart.system
        self._index: dict[str, int] = {}
        has_model = with_probabilities and chart.scored and not chart.scoring.version.removed_at
        if has_model and (mix := tuple(chart.scoring.scores["topic_mix"])):
            with suppress(InputError, FileNotFoundError):  # A chart stays workable though its model's file is damaged.
                self._index, self._probabilities = _probabilities(chart.scoring.version, mix)

    def node(self, code: str) -> Node:
        probability = float(self._probabilities[self._index[code]]) if code in self._index else None
        has_children = code in self._system and not self._system.is_billable(code)
        return Node(code, self._system.title(code), probability, has_children)

    def path(self, code: str) -> list[Node]:
        return [self.node(step) for step in self._system.path(code)]

    def children(self, code: str | None) -> list[Node]:
        return [self.node(child) for child in self._system.children(code)]


@lru_cache(maxsize=64)  # Every decision renders the chart again.
def _probabilities(version: ModelVersion, mix: tuple[float, ...]) -> tuple[dict[str, int], NDArray[np.float32]]:
    model = model_for(version)
    return model.system.index, model.tree_probabilities(np.array(mix)).astype(np.float32)


@dataclass(frozen=True)
class Topic:
    number: int
    colour: int
    share: float
    words: list[str]


def colour_by_topic(chart: Chart) -> tuple[list[Topic], list[Highlight]]:
    """The note's main topics, each with the note's own words for it, and a highlight for each such word."""
    spans = chart.scoring.topic_spans.tolist() if chart.scored else []
    topics, highlights = [], []
    for colour, (number, count) in enumerate(Counter(topic for _, _, topic in spans).most_common(TOPIC_COLOURS)):
        own = [(start, end) for start, end, topic in spans if topic == number]
        words = Counter(chart.text[start:end].lower() for start, end in own).most_common(WORDS_PER_TOPIC)
        topics.append(Topic(number, colour, count / len(spans), [word for word, _ in words]))
        highlights += [Highlight(start, end, f"topic-{colour}", f"Topic {number + 1}") for start, end in own]
    return topics, highlights
