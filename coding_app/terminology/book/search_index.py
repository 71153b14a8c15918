"""The index behind code search: every wording of every code, and the wordings that each word occurs in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path

import numpy as np

from coding_app.common.caching import cached
from coding_app.common.paths import replacing
from coding_app.terminology.book.code_book import CodeBook
from coding_app.terminology.book.drugs import Intent
from coding_app.terminology.book.library import book_digest
from coding_app.terminology.book.synonyms import WORDING_SOURCES, Source, Wording, plainest_leaf, sourced_wordings
from coding_app.terminology.book.words import FILLER, GLUE
from coding_app.terminology.systems import CODE_SYSTEMS
from coding_app.terminology.tree import CodeSystem

_WORD = re.compile(r"[a-z0-9]+")

QUERY_GLUE = GLUE | {"s"}  # What is left of a possessive.
# Added to a wording's score, which is otherwise the share of it that the query covers.
_TRUST = {
    Source.EVERYDAY: 0.1,
    Source.TITLE: 0.05,
    Source.INDEX: 0.0,
    Source.REFERRED: -0.05,
    Source.INCLUSION: -0.05,
    Source.EQUIVALENT: -0.05,
    Source.INHERITED: -0.1,
    Source.RELATED: -0.4,
}
_COMMON_CODE = 0.2  # It has an everyday term, so hospitals use it often.
_BILLABLE = 0.2


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.lower().replace("’", "'")).encode("ascii", "ignore").decode()
    return list(dict.fromkeys(_WORD.findall(plain)))


def word_weight(word: str) -> float:
    return 0.05 if word in QUERY_GLUE or word in FILLER else 1.0


@dataclass
class WordingIndex:
    """`rows[starts[w]:starts[w + 1]]` are the wordings that hold word w of the sorted vocabulary."""

    codes: list[str]
    texts: list[str]
    vocabulary: list[str]
    lengths: np.ndarray
    priors: np.ndarray
    starts: np.ndarray
    rows: np.ndarray


def load_index(system: CodeSystem) -> WordingIndex:
    """Deriving a built-in system's wordings takes seconds, so its index is kept in the cache folder."""
    if system.name not in CODE_SYSTEMS:
        return _build(system)
    name = f"{system.name}-{system.digest}{book_digest(system.name)}-search.npz"
    return cached(name, WORDING_SOURCES, lambda path: _write(_build(system), path), _read)


def _write(index: WordingIndex, path: Path) -> None:
    packed = {
        name: np.frombuffer("\n".join(value).encode(), np.uint8) if isinstance(value, list) else value
        for name, value in vars(index).items()
    }
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, **packed)


def _read(path: Path) -> WordingIndex:
    with path.open("rb") as stream, np.load(stream) as stored:
        codes, texts, vocabulary, *arrays = (stored[field.name] for field in fields(WordingIndex))
    return WordingIndex(_lines(codes), _lines(texts), _lines(vocabulary), *arrays)


def _lines(packed: np.ndarray) -> list[str]:
    return packed.tobytes().decode().split("\n")


def _drug_wordings(system: CodeSystem) -> Iterator[Wording]:
    """Each cell of the table of drugs, as a coder asks for it: "digoxin, adverse effect"."""
    if not book_digest(system.name):
        return
    for name, drug in CodeBook(system).drugs.items():
        for intent in reversed(Intent):  # The adverse effect is the commonest, so it wins a tie.
            for code in drug.codes(system, intent):
                yield Wording(plainest_leaf(system, code), f"{name}, {intent.value}", Source.INDEX)


def _build(system: CodeSystem) -> WordingIndex:
    sources: dict[tuple[str, str], Source] = {}
    for code, text, source in chain(sourced_wordings(system), _drug_wordings(system)):
        key = code, " ".join(text.split())
        sources[key] = min(source, sources.get(key, source))
    common = {code for (code, _), source in sources.items() if source == Source.EVERYDAY}
    postings = defaultdict(list)
    lengths, priors = [], []
    for row, ((code, text), source) in enumerate(sources.items()):
        words = words_of(text)
        for word in words:
            postings[word].append(row)
        lengths.append(sum(map(word_weight, words)) or 1)
        is_common = code in common and source <= Source.TITLE
        priors.append(_TRUST[source] + _COMMON_CODE * is_common + _BILLABLE * system.is_billable(code))
    vocabulary = sorted(postings)
    return WordingIndex(
        codes=[code for code, _ in sources],
        texts=[text for _, text in sources],
        vocabulary=vocabulary,
        lengths=np.array(lengths, np.float32),
        priors=np.array(priors, np.float32),
        starts=np.cumsum([0, *(len(postings[word]) for word in vocabulary)]),
        rows=np.array([row for word in vocabulary for row in postings[word]], np.int32),
    )
