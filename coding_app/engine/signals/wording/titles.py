"""What a clinician would have to write for a code's formal title to apply."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple


class Requirement(IntEnum):
    """What must be said of a mention for it to count."""

    PRESENT = 0
    HISTORY = 1
    FAMILY = 2
    ALLERGY = 3


class Phrasing(NamedTuple):
    """One way to meet a title. `is_part` marks one side of an "and" or "or"; `is_residual` an "other" code."""

    text: str
    context: Requirement
    is_part: bool
    is_residual: bool


_CONTEXTS = {
    Requirement.ALLERGY: re.compile(r"^(?:personal history of )?allergy(?: status)? to "),
    Requirement.FAMILY: re.compile(r"^family history of "),
    Requirement.HISTORY: re.compile(r"^(?:personal )?history of "),
}
_ASIDES = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|, initial encounter(?: for closed fracture)?")
_EXCLUSIONS = re.compile(
    r"\b(?:with or without|without|w/o|except|excluding|other than|not |unspecified (?:whether|as to|if))[^,]*"
    r"|,[^,]*\b(?:or unspecified|unspecified or)\b[^,]*|\bor unspecified\b"
)
_RESIDUAL = re.compile(r"\b(?:other|others|not elsewhere classified|nec|specified)\b")
_EMPTY_WORDS = re.compile(
    r"\b(?:unspecified (?:sites?|type|parts?|side|organism|cause|nature|behavior|severity|eye|ear|laterality|degree)"
    r"|(?:site|part|type|organism|cause|episode of care) unspecified|initial episode of care"
    r"|unspecified|nos|nec|other|others|specified|certain|alone|uncomplicated|nonspecific|site|sites)\b"
)
_EPONYM = re.compile(r"\[([A-Z][a-z][^\[\]]*)\]$")
_CHOICE = re.compile(r"([\w'-]+),? (?:and/or|and|or) ([\w'-]+)")
MOST_PHRASINGS = 6


def phrasings(wording: str) -> Iterator[Phrasing]:
    # Abbreviations keep their capitals, which tell them from words.
    text = " ".join(word if word.isupper() and word not in ("NOS", "NEC") else word.lower() for word in wording.split())
    text = _ASIDES.sub(" ", text)
    is_residual = bool(_RESIDUAL.search(text.replace("other and unspecified", "").replace("not specified", "")))
    text = re.sub(r"\b(?:other (?:and|or) unspecified|and other|or other)\b", " ", text)
    context = next((context for context, prefix in _CONTEXTS.items() if prefix.match(text)), Requirement.PRESENT)
    if context != Requirement.PRESENT:
        text = _CONTEXTS[context].sub("", text)
    text = " ".join(_EMPTY_WORDS.sub(" ", _EXCLUSIONS.sub(" ", text)).split())
    yield Phrasing(text, context, False, is_residual)
    if eponym := _EPONYM.search(wording):
        yield Phrasing(eponym[1], context, True, is_residual)
    parts = [text]
    while len(parts) < MOST_PHRASINGS and _CHOICE.search(parts[0]):
        parts = [_CHOICE.sub(side, part, count=1) for part in parts for side in (r"\1", r"\2")]
    if len(parts) > 1:
        yield from (Phrasing(part, context, True, is_residual) for part in parts)
