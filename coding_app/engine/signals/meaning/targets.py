"""The texts that a note is compared with: each code's title and everyday terms, without repeats."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from coding_app.terminology import CodeSystem
from coding_app.terminology.book import INITIAL_ENCOUNTER, Source, sourced_wordings

# What a title says only to set itself apart from its siblings. No note says it.
_UNSAID = re.compile(
    r"\bwithout\b[^,]*|\bnot (?:elsewhere classified|otherwise specified|stated as|specified as)\b[^,]*"
    r"|\bunspecified (?:as to|whether)\b.*|\b(?:of )?unspecified(?: site| type| side)?\b|\b(?:site|type) unspecified\b"
)
_SIDE = re.compile(r"\b(?:left|right|bilateral)\b")
_WORD = re.compile(r"[\w'/-]+")


@dataclass
class Targets:
    """An entry ties a text to a code. Those of text t are `entry_starts[t]:entry_starts[t + 1]`.

    The titles are numbered first. They are kept apart so that a new everyday term does not cost their vectors.
    """

    titles: list[str] = field(repr=False)
    terms: list[str] = field(repr=False)
    entry_starts: NDArray[np.int32]
    entry_nodes: NDArray[np.int32]

    def agrees_with(self, tree_size: int) -> bool:
        has_every_text = len(self.entry_starts) == len(self.titles) + len(self.terms) + 1
        has_every_entry = has_every_text and self.entry_starts[-1] == len(self.entry_nodes)
        return bool(has_every_entry and np.all(self.entry_nodes < tree_size))


def targets_for(system: CodeSystem) -> Targets:
    nodes: dict[Source, dict[str, set[int]]] = {Source.TITLE: {}, Source.EVERYDAY: {}}
    for code, text, source in _wordings(system):
        if plain := " ".join(_WORD.findall(text)):
            nodes[source].setdefault(plain, set()).add(system.index[code])
    titles, terms = sorted(nodes[Source.TITLE]), sorted(nodes[Source.EVERYDAY])
    entries = [sorted(nodes[Source.TITLE][text]) for text in titles]
    entries += [sorted(nodes[Source.EVERYDAY][text]) for text in terms]
    starts = np.cumsum([0, *map(len, entries)]).astype(np.int32)
    return Targets(titles, terms, starts, np.array([node for entry in entries for node in entry], dtype=np.int32))


def _wordings(system: CodeSystem) -> Iterator[tuple[str, str, Source]]:
    all_titles = {title.lower() for title in system.titles}
    for wording in sourced_wordings(system):
        code, text = wording.code, wording.text.lower()
        if wording.source == Source.EVERYDAY:
            yield code, text, Source.EVERYDAY
        elif wording.source == Source.TITLE and not _repeats_its_parent(system, code, wording.text):
            yield code, _UNSAID.sub(" ", _without_side(text, all_titles)), Source.TITLE


def _repeats_its_parent(system: CodeSystem, code: str, title: str) -> bool:
    """Of the codes that differ by a seventh character, the usual one is given its parent's title as well."""
    extension = system.scheme.extension(code)
    is_later_encounter = extension.isalpha() and extension != INITIAL_ENCOUNTER
    return bool(extension) and (is_later_encounter or title == system.title(code))


def _without_side(title: str, all_titles: Container[str]) -> str:
    """Only where each side has a code: left heart failure is not heart failure."""
    has_both = _SIDE.sub("left", title) in all_titles and _SIDE.sub("right", title) in all_titles
    return _SIDE.sub(" ", title) if has_both else title
