"""The short runs of words in which a note may name a condition."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from coding_app.engine.reading import SECTIONS, STOP_WORDS, ParsedNote, Section

MOST_WORDS = 5
WINDOW, WINDOW_STEP = 4, 2  # A longer run is read in overlapping parts.
SHORTEST_WORD = 3  # A run has at least one word this long.
MOST_LETTERS = 40  # No word is longer.
LINKS = (["of"], ["of", "the"], ["in", "the"])  # "Fracture of the femur" is read whole, as well as in halves.

# The encoder's time goes with the word pieces that it reads, so a note is allowed only so many.
LEAST_PIECES, PIECES_PER_TOKEN, MOST_PIECES = 750, 0.42, 5000
READ_FIRST = (Section.DISCHARGE_DIAGNOSES, Section.ADMISSION_DIAGNOSES, Section.HISTORY)
NOT_READ = (Section.ALLERGIES, Section.MEDICATIONS, Section.INSTRUCTIONS, Section.PROCEDURES)

# The words of a case's story, which are no part of a condition's name.
NARRATIVE = frozenset(
    """admission admitted ago although approximately became began called came carried compatible confirmed consistent
    consulted continued daily decided demonstrated denies described detected developed diagnosed diagnosis discharged
    evidence examination followed found given history hospital hours identified included including later made man may
    month months no normal not noted observed performed placed presence present presented presenting presents received
    referred remained reported reports requested revealed seen showed showing shows started subsequently suggestive
    taken time treated underwent week weeks well went without woman""".split()  # noqa: SIM905
)


class Phrase(NamedTuple):
    text: str
    places: list[range]  # Its tokens, wherever the note has it.


def find_phrases(note: ParsedNote, cost: Callable[[str], int]) -> list[Phrase]:
    """Those that the note affirms, as many as it is allowed. The choice depends on this note alone."""
    places: dict[str, list[range]] = {}
    for tokens in _candidates(note):
        words = note.tokens.words[tokens.start : tokens.stop]
        if max(map(len, words)) >= SHORTEST_WORD:
            places.setdefault(" ".join(words), []).append(tokens)
    phrases = [Phrase(text, found) for text, found in places.items()]
    phrases.sort(key=lambda phrase: _urgency(note, phrase), reverse=True)

    allowance = min(MOST_PIECES, max(LEAST_PIECES, PIECES_PER_TOKEN * len(note.tokens)))
    for count, phrase in enumerate(phrases):
        allowance -= cost(phrase.text)
        if allowance < 0:
            return phrases[:count]
    return phrases


def _urgency(note: ParsedNote, phrase: Phrase) -> tuple[bool, bool, int]:
    """Lists of diagnoses come first, and plain runs before linked ones. Then long words, which tend to be medical."""
    words = phrase.text.split()
    is_listed = any(SECTIONS[note.sections[tokens.start]] in READ_FIRST for tokens in phrase.places)
    return is_listed, STOP_WORDS.isdisjoint(words), max(map(len, words))


def _candidates(note: ParsedNote) -> Iterator[range]:
    previous = range(0)
    for run in _runs(note):
        yield from _windows(run)
        is_linked = previous and note.tokens.words[previous.stop : run.start] in LINKS
        if is_linked and len(previous) + len(run) <= MOST_WORDS:
            whole = range(previous.start, run.stop)
            if note.sentences[whole.start] == note.sentences[whole[-1]]:
                yield whole
        previous = run


def _windows(run: range) -> list[range]:
    if len(run) <= MOST_WORDS:
        return [run]
    last = len(run) - WINDOW
    return [run[start : start + WINDOW] for start in (*range(0, last, WINDOW_STEP), last)]


def _runs(note: ParsedNote) -> Iterator[range]:
    """Stretches of one sentence between stop words, numbers and punctuation."""
    is_read = (note.facts.is_present & ~note.in_heading).tolist()
    sections, sentences = note.sections.tolist(), note.sentences.tolist()
    sentence_of_each = [
        sentence if is_open and SECTIONS[section] not in NOT_READ and _may_name(word) else None
        for word, is_open, section, sentence in zip(note.tokens.words, is_read, sections, sentences, strict=True)
    ]
    start = 0
    for sentence, members in groupby(sentence_of_each):
        stop = start + len(list(members))
        if sentence is not None:
            yield range(start, stop)
        start = stop


def _may_name(word: str) -> bool:
    return word[:1].isalpha() and len(word) <= MOST_LETTERS and word not in STOP_WORDS and word not in NARRATIVE
