"""Looking up phrases of several words in running text."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

Meaning = TypeVar("Meaning")


class PhraseBook(Generic[Meaning]):
    """A trie of words. The key None holds the meaning of the phrase that ends there."""

    def __init__(self, meanings: Mapping[tuple[str, ...], Meaning]) -> None:
        self._root: dict[str | None, Any] = {}
        for phrase, meaning in meanings.items():
            node = self._root
            for word in phrase:
                node = node.setdefault(word, {})
            node[None] = meaning
        self.first_words = frozenset(phrase[0] for phrase in meanings)

    def longest_at(self, words: Sequence[str], start: int) -> tuple[int, Meaning] | None:
        """The end and the meaning of the longest phrase that starts there."""
        node, end, found = self._root, start, None
        while end < len(words) and words[end] in node:
            node, end = node[words[end]], end + 1
            if None in node:
                found = end, node[None]
        return found
