"""From words to terms, so that "renal CA" and "malignant neoplasm of kidney" meet."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress
from typing import NamedTuple

from coding_app.engine.reading import PhraseBook, Tokens, as_word, places_of, stem, tokenize, words
from coding_app.engine.signals.wording.senses import ENGLISH_WORDS, NEED_CONTEXT, has_other_sense
from coding_app.terminology.book import GLUE

# They carry no meaning of their own, and count for little between two terms.
PROSE_GLUE = GLUE | words(
    """with as for at from into his her their its is was were are been both involving associated related caused
    induced which that had has level region area located"""
)
# A letter or number after these is part of a name: hepatitis A, stage 3.
BEFORE_A_LABEL = words("type stage grade class group hepatitis hep vitamin influenza factor trisomy diabetes dm ckd")
KINDS_OF_CANCER = ("carcinoma", "sarcoma")
OTHER_MEANINGS = {"aids": ("aid",), "av": ("arterioven",)}  # As stems.
NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "3a": "3", "3b": "3", "one": "1", "two": "2"}


class Terms(NamedTuple):
    """Parallel lists. A term stands for the tokens `first` to `last`. Punctuation and unknown tokens have no name."""

    names: list[str]
    first: list[int]
    last: list[int]


class Normaliser:
    """Resolves abbreviations, then stems, then paraphrases."""

    def __init__(self, abbreviations: dict[str, str], paraphrases: dict[str, str]) -> None:
        self.abbreviations = abbreviations
        self.paraphrases = paraphrases
        self._glue = frozenset(map(stem, PROSE_GLUE))
        self._expansions = {short: _stems(meaning) for short, meaning in abbreviations.items()}
        rewrites = {_stems(variant): _stems(usual) for variant, usual in paraphrases.items()}
        # The usual words of one paraphrase may be the variant of another.
        for variant, usual in list(rewrites.items()):
            rewrites[variant] = tuple(name for word in usual for name in rewrites.get((word,), (word,)))
        self._rewrites = PhraseBook({variant: usual for variant, usual in rewrites.items() if usual})
        self._usual_stems = lru_cache(maxsize=100_000)(self._token_stems)

    def terms(self, tokens: Tokens) -> Terms:
        stems = self._stems(tokens)
        names, first = list(chain.from_iterable(stems)), list(range(len(stems)))
        for at in reversed([at for at, own in enumerate(stems) if len(own) != 1]):
            first[at : at + 1] = [at] * len(stems[at])
        last = first.copy()
        for at, end, usual in reversed(list(self._paraphrases_in(names))):
            names[at:end], first[at:end], last[at:end] = usual, [first[at]] * len(usual), [last[end - 1]] * len(usual)
        has_meaning = [name not in self._glue for name in names]
        return Terms(
            list(compress(names, has_meaning)), list(compress(first, has_meaning)), list(compress(last, has_meaning))
        )

    def names(self, wording: str) -> list[str]:
        return list(filter(None, self.terms(tokenize(wording)).names))

    def _paraphrases_in(self, names: list[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """The longest variant at each place, left to right: its start, its end, and the usual words for it."""
        resume = 0
        for at in places_of(names, self._rewrites.first_words):
            if at >= resume and (found := self._rewrites.longest_at(names, at)):
                resume, usual = found
                yield at, resume, usual

    def _stems(self, tokens: Tokens) -> list[tuple[str, ...]]:
        """Each token's stems. Only the few that depend on their neighbours are worked out each time."""
        stems = list(map(self._usual_stems, tokens.written))
        for at in tokens.places_of(BEFORE_A_LABEL):
            if at + 1 < len(tokens):
                stems[at + 1] = self._token_stems(tokens.written[at + 1], tokens.words[at])
        for at in tokens.places_of(NEED_CONTEXT):
            if has_other_sense(tokens, at):
                stems[at] = _other_sense(tokens.words[at])
        return stems

    def _token_stems(self, written: str, previous: str = "") -> tuple[str, ...]:
        word = as_word(written)
        expansion = self._expansions.get(word)
        if not expansion and written[0].isupper():
            expansion = self._expansions.get(written) or self._expansions.get(written.removesuffix("s"))
        if expansion:
            return expansion
        if word.endswith(KINDS_OF_CANCER) and word not in KINDS_OF_CANCER:
            # Pathologists coin these freely, so the kind is split from its prefix.
            kind = next(kind for kind in KINDS_OF_CANCER if word.endswith(kind))
            return tuple(name for name in (word.removesuffix(kind), kind) if name != "adeno")
        if previous in BEFORE_A_LABEL and (len(word) == 1 or word in NUMERALS) and word.isalnum():
            if written == "a" and previous not in ("hepatitis", "hep", "influenza", "vitamin"):
                return (word,)
            return (stem("stage"), _label(word)) if previous == "ckd" else (_label(word),)
        return (stem(word) if word[:1].isalpha() else "",)


def _other_sense(word: str) -> tuple[str, ...]:
    """An abbreviation that is not its disease is the plain word, or else has no name."""
    return OTHER_MEANINGS.get(word, (word if word in ENGLISH_WORDS else "",))


def _label(word: str) -> str:
    return NUMERALS.get(word, "A" if word == "a" else word)


def _stems(phrase: str) -> tuple[str, ...]:
    found = tokenize(phrase).words
    return tuple(
        _label(word) if previous in BEFORE_A_LABEL and len(word) == 1 else stem(word)
        for previous, word in zip(["", *found], found, strict=False)
    )
