"""The words that topics and the word model know."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, count, repeat

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.reading.tokens import Tokens, stem, tokenize

# Words of negation are absent on purpose: "no" and "without" say something about a patient.
STOP_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between both but
    by can could did do does doing done down during each few for from further had has have having he her here hers him
    his how however i if in into is it its itself just me more most my of off on once only or other our out over own
    same she should since so some such than that the their them then there these they this those through thus to too
    under until up upon very was we were what when where which while who whom whose why will with within would you
    your dr mr mrs ms md mg ml dl cm mm mmhg mcg meq mmol kg po patient patients year years old day days""".split()  # noqa: SIM905
)
TITLES_BEFORE_NAMES = frozenset({"dr", "mr", "mrs", "ms", "miss", "prof", "doctor"})
LONGEST_NAME = 2
FEW_TEXTS = 20


class Vocabulary:
    """Each entry is shown as the commonest form of its word, and stands for every form with the same stem."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {stem(word): number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def build(cls, texts: Iterable[str], size: int = 10_000) -> tuple["Vocabulary", list[NDArray[np.int32]]]:
        """The top `size` words by document frequency, and each text in those words.

        A word of one text alone is left out: it may name someone.
        """
        forms: Counter[str] = Counter()
        frequencies: Counter[str] = Counter()
        numbers: dict[str, int] = defaultdict(count().__next__)  # Of every stem, until it is known which are kept.
        documents = []
        for text in texts:
            tokens = tokenize(text)
            stems = _content_stems(tokens)
            forms.update(set(compress(tokens.words, stems)))
            frequencies.update(set(stems) - {""})
            documents.append(np.fromiter(map(numbers.__getitem__, filter(None, stems)), np.int32))
        shown = {stem(word): word for word in sorted(forms, key=lambda word: (forms[word], word))}
        least = 2 if len(documents) >= FEW_TEXTS else 1
        ranked = sorted(frequencies, key=lambda root: (-frequencies[root], root))[:size]
        vocabulary = cls([shown[root] for root in ranked if frequencies[root] >= least])
        ids = np.array([vocabulary._ids.get(root, -1) for root in numbers], dtype=np.int32)
        for place, document in enumerate(documents):
            documents[place] = ids[document[ids[document] >= 0]]
        return vocabulary, documents

    def encode(self, text: str) -> NDArray[np.int32]:
        return self.locate(tokenize(text))[0]

    def locate(self, tokens: Tokens) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids of the known words, and their places among the tokens."""
        ids = np.fromiter(map(self._ids.get, _content_stems(tokens), repeat(-1)), np.int32, len(tokens))
        return ids[ids >= 0], np.flatnonzero(ids >= 0)


def _content_stems(tokens: Tokens) -> list[str]:
    """Each token's stem; or nothing for a number, identifier, placeholder, stop word or titled name."""
    stems = list(map(_content_stem, tokens.words))
    name_end = 0
    for title in tokens.places_of(TITLES_BEFORE_NAMES):
        if title >= name_end and tokens.written[title].istitle():
            name_end = title + 1
            while name_end < min(title + 1 + LONGEST_NAME, len(tokens)) and tokens.written[name_end][0].isupper():
                stems[name_end] = ""
                name_end += 1
    return stems


@lru_cache(maxsize=100_000)
def _content_stem(word: str) -> str:
    return stem(word) if len(word) > 1 and word.isalpha() and word not in STOP_WORDS else ""
