"""Find a code from what a coder types: part of its number, its title or a synonym, with small typos forgiven."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from itertools import chain
from threading import Lock

import numpy as np

from coding_app.terminology.book.library import book_digest
from coding_app.terminology.book.search_index import QUERY_GLUE, load_index, word_weight, words_of
from coding_app.terminology.book.synonyms import data_rows
from coding_app.terminology.tree import CodeSystem

_MOST_WORDS = 12
_LONGEST_WORD = 40
_DOTTED = re.compile(r"[A-Za-z]\d\w\d?\.\w*|\d{3}\.\d*")
_DOTLESS = re.compile(r"[A-Za-z]\d{3}\w*")
_AFTER_ANY_LETTER = "~"
# How well a typed word matches a word of the code set.
_EXACT, _PLURAL, _PARAPHRASE, _PREFIX, _TYPO = 1.0, 0.97, 0.93, 0.85, 0.7


@dataclass(frozen=True)
class Hit:
    """`matched` is the number, title or synonym that the query was found in."""

    code: str
    title: str
    matched: str


def search_codes(system: CodeSystem, query: str, *, limit: int = 20) -> list[Hit]:
    """The best codes for the query, best first. A section such as 390-459 is never a hit."""
    with _loading:
        searcher = _searcher(system, book_digest(system.name))
    first, _, rest = " ".join(query.split()).partition(" ")
    numbered = searcher.by_number(first)
    by_number: Iterator[tuple[str, str]] = ((code, code) for code in numbered)
    if numbered and words_of(rest):  # "428 acute" searches within 428.
        within = set(numbered)
        by_number = (found for found in searcher.by_words(rest) if found[0] in within)
    hits: dict[str, Hit] = {}
    # Words are tried as well, since "B12" is both a number and a vitamin. The 0 of "428.0" is not a word,
    # nor is the 9 of "I50.9", a code of another system.
    is_a_code = _DOTTED.fullmatch(first) or (numbered and "." in first) or (not rest and _DOTLESS.fullmatch(first))
    for code, matched in chain(by_number, () if is_a_code else searcher.by_words(query)):
        if len(hits) >= limit:
            break
        hits.setdefault(code, Hit(code, system.title(code), matched))
    return list(hits.values())


class _Searcher:
    def __init__(self, system: CodeSystem) -> None:
        self._numbers = sorted((_bare(code), code) for code in system.codes if system.is_assignable(code))
        self._index = load_index(system)
        self._abbreviations = {short.lower(): meaning for short, meaning in data_rows("abbreviations.txt")}
        self._paraphrases: dict[str, list[str]] = {}
        for usual, others in data_rows("paraphrases.txt"):
            group = [word for word in (usual, *others.split("; ")) if word.isalpha()]
            self._paraphrases |= dict.fromkeys(group, group)
        self._letters = _letter_counts(self._index.vocabulary)

    def by_number(self, typed: str) -> list[str]:
        """Codes that start with what was typed, in the order of the code book. A typed dot must be in its place."""
        start = _bare(typed)
        first, last = (bisect_left(self._numbers, (end,)) for end in (start, start + _AFTER_ANY_LETTER))
        codes = [code for _, code in self._numbers[first:last]] if start else []
        return [code for code in codes if "." not in typed or f"{code.upper()}.".startswith(typed.upper())]

    def by_words(self, query: str) -> Iterator[tuple[str, str]]:
        """(code, wording), best first, for the query as typed and with its abbreviations spelt out."""
        spelt_out = " ".join(self._abbreviations.get(word, word) for word in words_of(query))
        scores = np.maximum.reduce([self._scores(words) for words in {_telling(query), _telling(spelt_out)}])
        rows = np.flatnonzero(scores > 0)
        for row in rows[np.argsort(-scores[rows], kind="stable")]:
            yield self._index.codes[row], self._index.texts[row]

    def _scores(self, words: tuple[str, ...]) -> np.ndarray:
        """Above zero for the wordings that hold every word, or failing that all but one."""
        index = self._index
        scores = np.zeros(len(index.texts), np.float32)
        if not words:
            return scores
        matches = np.zeros((len(words), len(index.texts)), np.float32)
        for row, word in zip(matches, words, strict=True):
            for quality, first, last in sorted(self._alike(word)):  # A better match overwrites a worse.
                row[index.rows[index.starts[first] : index.starts[last]]] = quality
        matched = np.count_nonzero(matches, axis=0)
        rows = np.flatnonzero(matched >= max(matched.max(), len(words) - 1, 1))
        weights = np.array([word_weight(word) for word in words], np.float32)
        covered = np.minimum(weights @ (matches[:, rows] > 0) / index.lengths[rows], 1)
        scores[rows] = covered + 2 * matches[:, rows].mean(axis=0) + index.priors[rows]
        return scores

    def _alike(self, word: str) -> Iterator[tuple[float, int, int]]:
        """The stretches of the vocabulary that a typed word may stand for, each with its quality."""
        vocabulary = self._index.vocabulary
        first, last = _starting_with(vocabulary, word)
        if first == last and 4 <= len(word) <= _LONGEST_WORD:  # Two letters swapped in a word still being typed.
            for at in range(len(word) - 1):
                yield _TYPO, *_starting_with(vocabulary, word[:at] + word[at + 1] + word[at] + word[at + 2 :])
        if not word.isdigit():
            yield _PREFIX, first, last
        forms = self._misspelt(word) if first == last else []
        forms += [(_PARAPHRASE, other) for other in self._paraphrases.get(word, ())]
        if len(word) > 3:
            forms += [(_PLURAL, word + "s"), (_PLURAL, word.removesuffix("s"))]
        for quality, form in [*forms, (_EXACT, word)]:
            position = bisect_left(vocabulary, form)
            if vocabulary[position : position + 1] == [form]:
                yield quality, position, position + 1

    def _misspelt(self, word: str) -> list[tuple[float, str]]:
        if len(word) < 4 or not word.isalpha():
            return []
        # Letter counts rule out nearly every word at once, which leaves difflib a few dozen.
        differences = np.abs(self._letters - _letter_counts([word])).sum(axis=0)
        near = [self._index.vocabulary[row] for row in np.flatnonzero(differences <= 2 + len(word) // 6)]
        closest = get_close_matches(word, near, n=3, cutoff=0.75)
        return [(_TYPO * SequenceMatcher(None, each, word).ratio() ** 2, each) for each in closest]


def _starting_with(vocabulary: list[str], start: str) -> tuple[int, int]:
    return bisect_left(vocabulary, start), bisect_left(vocabulary, start + _AFTER_ANY_LETTER)


def _telling(query: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(query) if word not in QUERY_GLUE)[:_MOST_WORDS]


def _bare(code: str) -> str:
    return code.replace(".", "").upper()


def _letter_counts(words: list[str]) -> np.ndarray:
    counts = np.zeros((32, len(words)), np.int16)
    letters = np.frombuffer("".join(words).encode(), np.uint8) % 32
    np.add.at(counts, (letters, np.repeat(np.arange(len(words)), [len(word) for word in words])), 1)
    return counts


@lru_cache(maxsize=4)
def _searcher(system: CodeSystem, books: str) -> _Searcher:
    """`books` is their digest, so that a running server searches them as soon as they are installed."""
    return _Searcher(system)


_loading = Lock()  # Each keystroke is a request: only the first should load the index.
