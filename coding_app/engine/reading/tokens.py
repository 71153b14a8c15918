"""Tokens, and the stems by which forms of one word are counted together."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, compress, count

from coding_app.engine.reading.english import english_words

# Superscripts, subscripts and fractions are left out, so that a footnote's mark is no part of its word.
_LETTERS = r"(?:[^\W_²³¹¼-¾⁰-₟⅐-⅟①-⓿]|[\u0300-\u036f\u00ad])+"
_PATTERN = "|".join(
    [
        r"\([-−–+]\)|[-−–+][vV][eE]\b",  # Negative and positive.
        r"[,;:?()]",
        r"(?![nN][oO][nN] )[A-Za-z]++(?=[\s,;)]|[.:]\s)",  # The usual case, early for speed.
        r"\[\*\*[^\]\n]{0,100}\*\*\]|_{2,}",  # De-identification placeholders.
        r"(?:https?://|www\.)\S+|[\w.+-]{1,64}@\w[\w.-]*",  # Addresses.
        r"\b[pP]\.[rR]\.[nN]\b",
        r"\d+(?:[.,/]\d+)+(?![^\W\d])",
        r"[nN]/[vV]/[dD]\b",
        r"(?:[sShHrRcCdDnN]/[pPoOwWtTvV]|[wW]/[oO])\b",  # s/p, h/o, r/o, w/o and the like.
        rf"(?:[nN][oO][nN][- ])?{_LETTERS}(?:['’](?:[sS]|[tT])\b)?",
    ]
)
_TOKEN = re.compile(rf"(?![ \n])({_PATTERN})")  # NLTK's RegexpTokenizer takes three times as long over it.
_BROKEN_WORD = re.compile(r"(?<=[A-Za-z]{2})[-‐\u00ad][ \t]{0,3}(?:\r\n|[\r\n])[ \t]{0,20}(?=[A-Za-z]{2})")
_HYPHENATION = re.compile(r"[-‐]?\s+")
_PREFIX = re.compile(r"(?:o|hyper|peri|para|intra|dys|poly|tachy|brady|non|anti|sub)$")
_SIGNS = {sign: "negative" for minus in "-−–" for sign in (f"{minus}ve", f"({minus})")}
_SIGNS |= {"+ve": "positive", "(+)": "positive"}
_AUXILIARIES = ("do", "does", "did", "is", "was", "are", "were", "has", "have", "had", "could", "would")
_CONTRACTIONS = {verb + ending: "not" for verb in _AUXILIARIES for ending in ("n't", "nt")}
_CONTRACTIONS |= {"won't": "not", "can't": "cannot"}
_SHORT_FORMS = _SIGNS | _CONTRACTIONS
_PLURALS = re.compile(r"(?<=it)ides$|(?<=..[oay]s)es$|(?<=om)ata$|(?<=...)ae$|(?<=...)ies$|(?<=..[^siu])s$")
_SINGULARS = {"ides": "is", "es": "is", "ata": "a", "ae": "a", "ies": "y", "s": ""}
_NOT_PLURAL = re.compile(r"(?:dos|nos|clos|pos|ros|hos|cas|bas|eas|has|lys)es$(?<!gnoses)(?<!tenoses)(?<!cleroses)")
_WHOLE_WORDS = {"aids", "herpes", "diabetes", "ascites", "caries", "rabies", "scabies", "hives", "lues", "menses"}
_WHOLE_WORDS |= {"general", "generalized", "organism", "organic", "positive", "operative", "dependent", "colonization"}
_WHOLE_WORDS |= {"alcoholism", "dialysis", "depression", "shingles", "fatty", "lymphoma", "colic", "consumption"}
_WHOLE_WORDS |= {"many", "pneumoniae", "influenzae"}
# Everyday words that would share a stem with a medical one. It is these that move, since saved models hold the others.
_FALSE_FRIENDS = """candidate candidates, several, extreme extremely, conversation conversations, entering entered
    enters, personally, radiating radiates radiated radiate, visualized visualize visualization, transitioned
    transitioning, stockings stocking, instituted, communicate communicated, expressed expresses, lately, vaccinia"""
_OWN_STEMS = {form: forms.split()[0] for forms in _FALSE_FRIENDS.split(",") for form in forms.split()}
_DISEASE_ENDINGS = ("itis", "oma", "ectomy", "ostomy", "otomy", "plasty", "scopy", "graphy", "ism", "megaly")
_ADJECTIVE_ENDINGS = re.compile(r"(?<=...)(?:osis|otic)$|(?<=..ma)(?:tous|tic)$|(?<=....)(?:ia|ic|al|a)$")
LONGEST_HALF = 30
SHORTEST_SECOND_WORD = 4


@dataclass(repr=False)
class Tokens:
    """A text's tokens, in parallel lists: an object for each token would cost more than all that is done with it.

    A word is lower case, without accents or a possessive. It is empty for a placeholder or an address.
    """

    text: str
    written: list[str]
    words: list[str]
    starts: list[int]
    ends: list[int]

    def __len__(self) -> int:
        return len(self.words)

    def places_of(self, wanted: Container[str]) -> list[int]:
        return places_of(self.words, wanted)


def places_of(words: Iterable[str], wanted: Container[str]) -> list[int]:
    return list(compress(count(), map(wanted.__contains__, words)))


def tokenize(text: str) -> Tokens:
    pieces = _TOKEN.split(text)  # What lies between two tokens, then a token, and so on.
    offsets, written = list(accumulate(map(len, pieces))), pieces[1::2]
    tokens = Tokens(text, written, list(map(as_word, written)), offsets[:-1:2], offsets[1::2])
    breaks = {found.end(): found.start() for found in _BROKEN_WORD.finditer(text)}
    return _with_words_rejoined(tokens, breaks) if breaks else tokens


def _with_words_rejoined(tokens: Tokens, breaks: dict[int, int]) -> Tokens:
    """`breaks` has the start of each hyphen at a line's end, by the start of the next line's first word."""
    whole = Tokens(tokens.text, [], [], [], [])
    for written, word, start, end in zip(tokens.written, tokens.words, tokens.starts, tokens.ends, strict=True):
        if start in breaks and whole.words and whole.ends[-1] >= breaks[start] and _are_halves(whole.words[-1], word):
            whole.written.pop()
            whole.ends.pop()
            start = whole.starts.pop()
            word = whole.words.pop() + word
            written = tokens.text[start:end]
        whole.written.append(written)
        whole.words.append(word)
        whole.starts.append(start)
        whole.ends.append(end)
    return whole


def _are_halves(first: str, second: str) -> bool:
    """As in "pneu-monia", but not "steroid-induced"."""
    if not (first + second).isalpha() or len(first) > LONGEST_HALF:
        return False
    is_a_word_itself = len(second) >= SHORTEST_SECOND_WORD and second in english_words()
    return first + second in english_words() or bool(_PREFIX.search(first)) or not is_a_word_itself


@lru_cache(maxsize=100_000)
def as_word(written: str) -> str:
    if written.startswith(("[", "_", "www.")) or "@" in written or "://" in written:
        return ""
    word = written.lower().replace("’", "'").removesuffix("'s").replace("\u00ad", "")
    if word in _SHORT_FORMS:
        return _SHORT_FORMS[word]
    word = _HYPHENATION.sub("", word)
    if not word.isascii():
        word = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return "non" + word[4:] if word.startswith("non-") else word


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Snowball, held back where medicine needs it: hepatitis is not hepatic, and AIDS is not aid."""
    if word in _OWN_STEMS:
        return _OWN_STEMS[word]
    if word in _WHOLE_WORDS or len(word) <= 3 or not word.isalpha():
        return word
    word = word.replace("haem", "hem").replace("aemi", "emi").replace("rrhoea", "rrhea").replace("pnoea", "pnea")
    word = word[:-1] if _NOT_PLURAL.search(word) else _PLURALS.sub(lambda ending: _SINGULARS[ending[0]], word)
    if word.endswith(_DISEASE_ENDINGS):
        return word
    if ending := _ADJECTIVE_ENDINGS.search(word):
        root = word[: ending.start()]
        return root + "ot" if ending[0] in ("osis", "otic") else root.removesuffix("a")
    return _snowball()(word)


@cache
def _snowball() -> Callable[[str], str]:
    from nltk.stem.snowball import EnglishStemmer  # Here, so that the web process never loads it.

    return EnglishStemmer().stem
