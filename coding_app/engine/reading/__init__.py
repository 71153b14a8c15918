"""Reading a note: its tokens, sections and sentences, and what it says about each thing that it names."""

from coding_app.engine.reading.cues import words
from coding_app.engine.reading.english import english_words, everyday_english
from coding_app.engine.reading.facts import Assertion, Certainty, Facts, Time
from coding_app.engine.reading.note import SECTIONS, ParsedNote, read_note
from coding_app.engine.reading.phrase_book import PhraseBook
from coding_app.engine.reading.sections import Section
from coding_app.engine.reading.tokens import Tokens, as_word, places_of, stem, tokenize
from coding_app.engine.reading.vocabulary import STOP_WORDS, Vocabulary

__all__ = [
    "SECTIONS",
    "STOP_WORDS",
    "Assertion",
    "Certainty",
    "Facts",
    "ParsedNote",
    "PhraseBook",
    "Section",
    "Time",
    "Tokens",
    "Vocabulary",
    "as_word",
    "english_words",
    "everyday_english",
    "places_of",
    "read_note",
    "stem",
    "tokenize",
    "words",
]
