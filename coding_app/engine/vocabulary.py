"""The words that topics and the word model know."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from coding_app.engine.text import Token, stem, tokenize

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
FEW_TEXTS = 20


class Vocabulary:
    """Each entry is shown as the commonest form of its word, and stands for every form with the same stem."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {stem(word): number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def build(cls, texts: Iterable[str], size: int = 10_000) -> "Vocabulary":
        """The top `size` words by document frequency. A word of one text alone is left out: it may name someone."""
        forms: Counter[str] = Counter()
        frequencies: Counter[str] = Counter()
        text_count = 0
        for text in texts:
            words = {token.word for token in _content(text, tokenize(text))}
            forms.update(words)
            frequencies.update({stem(word) for word in words})
            text_count += 1
        shown = {stem(word): word for word in sorted(forms, key=lambda word: (forms[word], word))}
        least = 2 if text_count >= FEW_TEXTS else 1
        ranked = sorted(frequencies, key=lambda root: (-frequencies[root], root))[:size]
        return cls([shown[root] for root in ranked if frequencies[root] >= least])

    def encode(self, text: str) -> NDArray[np.int32]:
        return self.locate(text, tokenize(text))[0]

    def locate(self, text: str, tokens: Sequence[Token]) -> tuple[NDArray[np.int32], list[Token]]:
        """The ids of the known words, and the tokens that they came from."""
        known = [token for token in _content(text, tokens) if stem(token.word) in self._ids]
        return np.array([self._ids[stem(token.word)] for token in known], dtype=np.int32), known


def _content(text: str, tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens that may be vocabulary: no numbers, identifiers, placeholders, stop words or titled names."""
    name_words_left = 0
    for token in tokens:
        if name_words_left and text[token.start].isupper():
            name_words_left -= 1
            continue
        is_title = token.word in TITLES_BEFORE_NAMES and text[token.start : token.end].istitle()
        name_words_left = 2 if is_title else 0
        if len(token.word) > 1 and token.word.isalpha() and token.word not in STOP_WORDS:
            yield token
