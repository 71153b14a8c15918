"""From words to terms, so that "renal CA" and "malignant neoplasm of kidney" meet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coding_app.engine.reading.cues import words
from coding_app.engine.text import Token, stem, tokenize_phrase

# They carry no meaning of their own, and count for little between two terms.
GLUE = words(
    """of the in to due with and or by as for a an at from on into his her their its is was were are been
    both involving associated related caused induced which that had has mellitus level region area located"""
)
# A letter or number after these is part of a name: hepatitis A, stage 3.
BEFORE_A_LABEL = words("type stage grade class group hepatitis hep vitamin influenza factor trisomy diabetes dm ckd")
GLUE_STEMS = frozenset(map(stem, GLUE))
AMBIGUOUS = words("as all cap hit pad doe")
KINDS_OF_CANCER = ("carcinoma", "sarcoma")
NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "3a": "3", "3b": "3", "one": "1", "two": "2"}


class Term(NamedTuple):
    """`first` and `last` are the tokens that it stands for. Punctuation and unknown tokens have an empty name."""

    name: str
    first: int
    last: int


class Normaliser:
    """Resolves abbreviations, then stems, then paraphrases."""

    def __init__(self, abbreviations: dict[str, str], paraphrases: dict[str, str]) -> None:
        self.abbreviations = abbreviations
        self.paraphrases = paraphrases
        self._expansions = {short: _stems(meaning) for short, meaning in abbreviations.items()}
        self._rewrites = {_stems(variant): _stems(usual) for variant, usual in paraphrases.items()}
        # The usual words of one paraphrase may be the variant of another.
        for variant, usual in list(self._rewrites.items()):
            self._rewrites[variant] = tuple(name for word in usual for name in self._rewrites.get((word,), (word,)))
        self._longest: dict[str, int] = {}
        for variant in self._rewrites:
            self._longest[variant[0]] = max(len(variant), self._longest.get(variant[0], 0))

    def terms(self, text: str, tokens: Sequence[Token]) -> list[Term]:
        stems = list(self._stems(text, tokens))
        names = [name for name, _ in stems]
        terms = []
        at = 0
        while at < len(names):
            rewritten, length = self._rewrite(names, at) if names[at] in self._longest else ((names[at],), 1)
            for name in rewritten:
                if name not in GLUE_STEMS:
                    terms.append(Term(name, stems[at][1], stems[at + length - 1][1]))
            at += length
        return terms

    def names(self, wording: str) -> list[str]:
        return [term.name for term in self.terms(wording, tokenize_phrase(wording)) if term.name]

    def _rewrite(self, names: list[str], at: int) -> tuple[tuple[str, ...], int]:
        for length in range(min(self._longest[names[at]], len(names) - at), 0, -1):
            if usual := self._rewrites.get(tuple(names[at : at + length])):
                return usual, length
        return (names[at],), 1

    def _stems(self, text: str, tokens: Sequence[Token]) -> Iterator[tuple[str, int]]:
        previous = ""
        for number, (word, start, end) in enumerate(tokens):
            written = text[start:end]
            expansion = self._expansions.get(word)
            if not expansion and written[0].isupper():
                expansion = self._expansions.get(written) or self._expansions.get(written.removesuffix("s"))
                if expansion and (len(written) <= 3 and word in AMBIGUOUS and _reads_as_a_word(text, start, end)):
                    expansion = None
            if expansion:
                yield from ((name, number) for name in expansion)
            elif word.endswith(KINDS_OF_CANCER) and word not in KINDS_OF_CANCER:
                # Pathologists coin these freely, so the kind is split from its prefix.
                kind = next(kind for kind in KINDS_OF_CANCER if word.endswith(kind))
                yield from ((name, number) for name in (word.removesuffix(kind), kind) if name != "adeno")
            elif previous in BEFORE_A_LABEL and (len(word) == 1 or word in NUMERALS) and word.isalnum():
                is_article = written == "a" and previous not in ("hepatitis", "hep", "influenza", "vitamin")
                if previous == "ckd" and not is_article:
                    yield stem("stage"), number
                yield (word if is_article else _label(word)), number
            else:
                yield (stem(word) if word[:1].isalpha() else ""), number
            previous = word


def _reads_as_a_word(text: str, start: int, end: int) -> bool:
    """In a line of capitals, AS and ALL are English."""
    return text[max(0, start - 6) : end + 6].isupper()


def _label(word: str) -> str:
    return NUMERALS.get(word, "A" if word == "a" else word)


def _stems(phrase: str) -> tuple[str, ...]:
    found = [token.word for token in tokenize_phrase(phrase)]
    return tuple(
        _label(word) if previous in BEFORE_A_LABEL and len(word) == 1 else stem(word)
        for previous, word in zip(["", *found], found, strict=False)
    )
