"""The words of a title that say nothing of the condition: those that only join others, and those that mark it vague."""

import re

from coding_app.terminology.tree import CodeSystem

# A query or a note may have or lack these without changing what it names.
GLUE = frozenset({"a", "an", "and", "by", "due", "in", "mellitus", "of", "on", "or", "the", "to"})
# These make a title longer but no narrower: "Pneumonia, organism unspecified" is plain pneumonia.
FILLER = frozenset({"unspecified", "nos", "not", "specified", "elsewhere", "classified", "mention", "site", "organism"})
# Each mark of a vague title, and how strongly it points to the code that is used when a note says no more.
_VAGUE_MARKS = {
    "unspecified": 1.0,
    "without": 0.5,
    "uncomplicated": 0.5,
    "not stated": 0.5,
    "not otherwise": 0.0,
    "not specified": 0.0,
}
_VAGUE_MARK = re.compile("|".join(_VAGUE_MARKS), re.IGNORECASE)
_ENDS_UNSPECIFIED = 0.1  # Breaks a tie in favour of the title that is unspecified as a whole.


def vague_marks(title: str) -> list[str]:
    """One for each detail that the title leaves open."""
    return [mark.lower() for mark in _VAGUE_MARK.findall(title)]


def vagueness(system: CodeSystem, code: str) -> float:
    """How little a note must say for this code to apply. Each "with" in the title asks for more."""
    title = system.title(code).lower()
    left_open = sum(_VAGUE_MARKS[mark] for mark in vague_marks(title))
    return left_open + _ENDS_UNSPECIFIED * title.endswith("unspecified") - title.count(" with ")
