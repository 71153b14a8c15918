"""Reading a misspelt word as the medical word that was meant."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from coding_app.engine.reading import Tokens, english_words, stem, words
from coding_app.terminology.book import data_rows

SHORTEST = 5
SHORTEST_FOR_ANY_EDIT = 7  # A shorter word is one letter from too many others, so it must also sound the same.
SHORTEST_FOR_TWO_EDITS = 10
LONGEST = 30
LONGEST_ACRONYM = 5
TITLES = words("dr mr mrs ms miss prof")
WORD_LISTS = ("everyday_terms.txt", "abbreviations.txt", "paraphrases.txt")

_WORD = re.compile(rf"[a-z]{{{SHORTEST},}}")
_DRUG = re.compile(
    r"(?:pril|sartan|olol|statin|azole|[ct]illin|[mc][yi]cin|oxacin|cycline|dipine|pam|olam|mab|nib|vir|parin|semide"
    r"|thiazide|tidine|setron|caine|[os]one|triptan|xetine|pine|dronate|gliptin|xaban|fen|x|yl|ol)$"
)
# Words that differ in one of these differ in meaning, however alike they look.
_PREFIX = re.compile(r"hyper|hypo|inter|intra|infra|poro|micro|macro|ante|anti|peri|para|endo|ecto|exo|ab|ad")
_SUFFIX = re.compile(
    r"(?:ectomy|ostomy|otomy|itis|osis|oma|emia|uria|phagia|phasia|plasia|pathy|plasty|gram|cyte|cytic|cystic|dural|mural)$"
)
_SOUNDS = (("ph", "f"), ("h", ""), ("z", "s"), ("k", "c"))
_VOWELS = re.compile(r"[aeiouy]+")
_DOUBLED = re.compile(r"(.)\1+")


class Speller:
    """A word is corrected only if it is unknown, and one word of the codes' wording is nearer to it than any other."""

    def __init__(self, titles: Sequence[str], known_stems: Container[str]) -> None:
        self._titles = titles
        self._known_stems = known_stems
        self.meant = lru_cache(maxsize=100_000)(self._meant)

    def corrected(self, tokens: Tokens) -> Tokens:
        """The same tokens at the same offsets."""
        meant = list(map(self.meant, tokens.words))
        if meant == tokens.words:
            return tokens
        for at in tokens.places_of({old for old, new in zip(tokens.words, meant, strict=True) if old != new}):
            if tokens.written[at].isupper() and len(meant[at]) <= LONGEST_ACRONYM:
                meant[at] = tokens.words[at]
        for title in tokens.places_of(TITLES):
            meant[title + 1 : title + 2] = tokens.words[title + 1 : title + 2]
        written = [
            as_is if new == old else new for as_is, old, new in zip(tokens.written, tokens.words, meant, strict=True)
        ]
        return replace(tokens, written=written, words=meant)

    @cached_property
    def _medical_words(self) -> frozenset[str]:
        listed = [cell for name in WORD_LISTS for row in data_rows(name) for cell in row]
        pieces = set(" ".join([*self._titles, *listed]).lower().split())
        return frozenset(_WORD.findall(" ".join(pieces)))

    @cached_property
    def _by_shape(self) -> dict[tuple[str, int], list[tuple[str, int]]]:
        """By first letter, which is seldom the one mistyped, and by length."""
        shapes = defaultdict(list)
        for word in sorted(self._medical_words):
            shapes[word[0], len(word)].append((word, _letters(word)))
        return dict(shapes)

    def _meant(self, word: str) -> str:
        if not SHORTEST <= len(word) <= LONGEST or not (word.isalpha() and word.isascii()) or self._is_known(word):
            return word
        ranked = sorted(self._near(word))
        best = [other for rank, other in ranked if rank == ranked[0][0]]
        return best[0] if len(set(map(stem, best))) == 1 else word

    def _is_known(self, word: str) -> bool:
        is_listed = word in english_words() or word.removesuffix("s") in english_words() or word in self._medical_words
        return is_listed or stem(word) in self._known_stems or bool(_DRUG.search(word))

    def _near(self, word: str) -> Iterable[tuple[tuple[int, bool], str]]:
        """Each word that may be meant, after its number of edits and whether it sounds different."""
        most = 2 if len(word) >= SHORTEST_FOR_TWO_EDITS else 1
        letters = _letters(word)
        for length in range(len(word) - most, len(word) + most + 1):
            for other, its_letters in self._by_shape.get((word[0], length), ()):
                if (letters ^ its_letters).bit_count() > 2 * most or not _is_within(word, other, most):
                    continue
                edits = 1 if _is_within(word, other, 1) else 2
                is_alike = _sound(word) == _sound(other) or sorted(word) == sorted(other)
                is_plain_slip = edits == 1 and max(len(word), length) >= SHORTEST_FOR_ANY_EDIT
                if (is_alike or is_plain_slip) and not _differ_in_meaning(word, other):
                    yield (edits, not is_alike), other


def _letters(word: str) -> int:
    """A bit for each letter that it has. An edit changes at most two, which rules most words out cheaply."""
    return sum(1 << (ord(letter) - ord("a")) for letter in set(word))


def _is_within(one: str, other: str, edits: int) -> bool:
    """Whether so many letters added, dropped, changed or swapped make one the other."""
    if one == other or not edits or abs(len(one) - len(other)) > edits:
        return one == other
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return any(_is_within(*rest, edits - 1) for rest in rests)


def _sound(word: str) -> str:
    for letters, sound in _SOUNDS:
        word = word.replace(letters, sound)
    return _DOUBLED.sub(r"\1", _VOWELS.sub("a", word))


def _differ_in_meaning(word: str, other: str) -> bool:
    affixes = [(_PREFIX.match(word), _PREFIX.match(other)), (_SUFFIX.search(word), _SUFFIX.search(other))]
    return any(own and its and own[0] != its[0] for own, its in affixes)
