"""Tokens, and the stems by which forms of one word are counted together."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from nltk.stem.snowball import EnglishStemmer
from nltk.tokenize import RegexpTokenizer

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f\u00ad])+"
_PATTERN = "|".join(
    [
        r"(?![nN][oO][nN] )[A-Za-z]++(?=[ ,\n])",  # The usual case, first for speed.
        r"\[\*\*[^\]\n]{0,100}\*\*\]|_{2,}",  # De-identification placeholders.
        r"(?:https?://|www\.)\S+|[\w.+-]{1,64}@\w[\w.-]*",  # Addresses.
        r"\b[pP]\.[rR]\.[nN]\b",
        r"\d+(?:[.,/]\d+)+(?![^\W\d])",
        r"(?:[sShHrRcCdDnN]/[pPoOwWtTvV]|[wW]/[oO])\b",  # s/p, h/o, r/o, w/o and the like.
        rf"(?:[nN][oO][nN][- ])?{_LETTERS}(?:['’](?:[sS]|[tT])\b)?",
        r"[,;:?()]",
    ]
)
_TOKENIZER = RegexpTokenizer(_PATTERN, flags=re.UNICODE)
_TOKEN = re.compile(_PATTERN)
PIECE = 50_000
_STEMMER = EnglishStemmer()
_PLURALS = re.compile(r"(?<=it)ides$|(?<=..[oay]s)es$|(?<=om)ata$|(?<=...)ae$|(?<=...)ies$|(?<=..[^siu])s$")
_SINGULARS = {"ides": "is", "es": "is", "ata": "a", "ae": "a", "ies": "y", "s": ""}
_NOT_PLURAL = re.compile(r"(?:dos|nos|clos|pos|ros|hos|cas|bas|eas|has|lys)es$(?<!gnoses)(?<!tenoses)(?<!cleroses)")
_WHOLE_WORDS = {"aids", "herpes", "diabetes", "ascites", "caries", "rabies", "scabies", "hives", "lues", "menses"}
_WHOLE_WORDS |= {"general", "generalized", "organism", "organic", "positive", "operative", "dependent", "colonization"}
_WHOLE_WORDS |= {"alcoholism", "dialysis", "depression", "shingles", "fatty", "lymphoma", "colic", "consumption"}
_WHOLE_WORDS |= {"many", "pneumoniae", "influenzae"}
_DISEASE_ENDINGS = ("itis", "oma", "ectomy", "ostomy", "otomy", "plasty", "scopy", "graphy", "ism", "megaly")
_ADJECTIVE_ENDINGS = re.compile(r"(?<=...)(?:osis|otic)$|(?<=..ma)(?:tous|tic)$|(?<=....)(?:ia|ic|al|a)$")


class Token(NamedTuple):
    """`word` is lower case, without accents or a possessive. It is empty for a placeholder or an address."""

    word: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    tokens = []
    offset = 0
    while offset < len(text):
        # NLTK gives up on a text after five seconds, so a very long one goes in pieces.
        piece = text[offset : offset + PIECE]
        if offset + PIECE < len(text):
            piece = piece[: piece.rfind("\n") + 1 or piece.rfind(" ") + 1 or PIECE]
        spans = _TOKENIZER.span_tokenize(piece)
        tokens += [Token(_fold(piece[start:end]), offset + start, offset + end) for start, end in spans]
        offset += len(piece)
    return tokens


def tokenize_phrase(phrase: str) -> list[Token]:
    """The same tokens, without NLTK's cost for each call, which is most of the work on 100,000 code titles."""
    return [Token(_fold(found[0]), *found.span()) for found in _TOKEN.finditer(phrase)]


@lru_cache(maxsize=100_000)
def _fold(written: str) -> str:
    if written.startswith(("[", "_", "www.")) or "@" in written or "://" in written:
        return ""
    word = written.lower().replace("’", "'").removesuffix("'s").replace("\u00ad", "")
    if not word.isascii():
        word = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return "non" + word[4:] if word.startswith(("non-", "non ")) else word


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Snowball, held back where medicine needs it: hepatitis is not hepatic, and AIDS is not aid."""
    if word in _WHOLE_WORDS or len(word) <= 3 or not word.isalpha():
        return word
    word = word.replace("haem", "hem").replace("aemi", "emi").replace("rrhoea", "rrhea").replace("pnoea", "pnea")
    word = word[:-1] if _NOT_PLURAL.search(word) else _PLURALS.sub(lambda ending: _SINGULARS[ending[0]], word)
    if word.endswith(_DISEASE_ENDINGS):
        return word
    if ending := _ADJECTIVE_ENDINGS.search(word):
        root = word[: ending.start()]
        return root + "ot" if ending[0] in ("osis", "otic") else root.removesuffix("a")
    return str(_STEMMER.stem(word))
