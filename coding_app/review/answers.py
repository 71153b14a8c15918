"""Short answers to a question about a code: each title, cut down to the words that set it apart."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from coding_app.terminology.book import GLUE

NOT_SPECIFIED = "Not specified"
# What a title says in passing, or only in order to leave it open.
_ASIDE = re.compile(r"\s*(\((?!without)[^)]*\)|\[[^]]*\]|mention of|unspecified whether[^,]*|, \w+ unspecified$)|[()]")
_NUMERAL = re.compile(r"\d+[a-z]?|[ivx]+")
_QUALIFIERS = ("with", "without")
_EMPTY = GLUE | {"unspecified"}


def short_answers(asked: str, titles: Sequence[str]) -> list[str]:
    """`asked` is the title of the code in question. Titles are given whole if their answers would look alike."""
    split = [_ASIDE.sub("", title).split() for title in titles]
    known = _EMPTY | set(map(_plain, _ASIDE.sub("", asked).split()))
    opening = 0
    if len(split) > 1 and not _one_extends_another(split):
        known |= set.intersection(*(set(map(_plain, words)) for words in split))
        opening = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*split, strict=False))))
    answers = [_answer(words, known) or _rest(words[opening:]) for words in split]
    return answers if len(set(answers)) == len(answers) else list(titles)


def _one_extends_another(titles: list[list[str]]) -> bool:
    """Then the words that they share are needed: they are all that "acute" has beside "acute on chronic"."""
    counts = [Counter(map(_plain, words)) for words in titles]
    return any(one < other for one in counts for other in counts)


def _answer(words: list[str], known: frozenset[str]) -> str:
    plain = [_plain(word) for word in words]
    telling = [place for place, word in enumerate(plain) if word not in known]
    if not telling:
        return ""
    start, end = telling[0], telling[-1] + 1
    # "3" needs its "stage", "hypoxia" its "with", and "without" whatever follows it.
    if start and (_NUMERAL.fullmatch(plain[start]) or plain[start - 1] in _QUALIFIERS):
        start -= 1
    if plain[end - 1] in _QUALIFIERS:
        end = len(words)
    return _sentence(words[start:end])


def _rest(words: list[str]) -> str:
    """For a title with no word of its own: how it goes on from the opening that all of them share."""
    return _sentence(words) if words and "unspecified" not in map(_plain, words) else NOT_SPECIFIED


def _sentence(words: list[str]) -> str:
    text = " ".join(words).rstrip(",;")
    return text[:1].upper() + text[1:]


def _plain(word: str) -> str:
    return word.lower().strip(",;")
