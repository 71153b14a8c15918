"""Which strings are English words, by the word list of pyspellchecker."""

from functools import cache

from spellchecker import SpellChecker

EVERYDAY_SHARE = 2e-6  # Of all the words that are spoken.


@cache
def _frequencies() -> dict[str, int]:
    return dict(SpellChecker(language="en").word_frequency.dictionary)


@cache
def english_words() -> frozenset[str]:
    return frozenset(_frequencies())


@cache
def everyday_english() -> frozenset[str]:
    """The words that are far more often said outside medicine than in it."""
    frequencies = _frequencies()
    least = EVERYDAY_SHARE * sum(frequencies.values())
    return frozenset(word for word, count in frequencies.items() if count >= least)
