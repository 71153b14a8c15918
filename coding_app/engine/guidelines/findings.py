"""A finding is one condition that the note states, with every place where it does."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from coding_app.engine.reading import Section
from coding_app.engine.results import Citation

_RETELLING = {Section.PRESENT_ILLNESS, Section.PROCEDURES, Section.MEDICATIONS, Section.INSTRUCTIONS}


class Mention(NamedTuple):
    """`first` and `last` are tokens, both included."""

    first: int
    last: int
    sentence: int
    section: Section
    is_past: bool = False
    is_uncertain: bool = False

    def overlaps(self, other: "Mention") -> bool:
        return self.first <= other.last and other.first <= self.last


class Wording(NamedTuple):
    """A set of terms that leads to a code. The more it weighs, the more it says."""

    code: str
    terms: frozenset[str]
    weight: float
    doubt: float
    is_history: bool = False
    is_residual: bool = False  # It is what is left of the title of a code for "other" kinds.


class Match(NamedTuple):
    """A whole wording in the note. `closeness` is 1 if its words stand together, and `probability` is its code's."""

    wording: Wording
    mention: Mention
    closeness: float
    probability: float


class Term(NamedTuple):
    name: str
    token: int


class Lookup(Protocol):
    """The codes' wording, as the rules need it."""

    def terms_of(self, text: str) -> frozenset[str]: ...

    def title_terms(self, code: str) -> frozenset[str]: ...

    def weight(self, terms: frozenset[str]) -> float: ...

    def within(self, terms: frozenset[str]) -> list[Wording]:
        """The wordings that need no other terms than these."""


@dataclass(eq=False)
class Finding:
    """`terms` are those that name it, and `details` all that the note says of it."""

    code: str
    probability: float
    mentions: list[Mention]
    terms: frozenset[str] = frozenset()
    details: frozenset[str] = frozenset()
    is_everyday: bool = False  # Whether it was named by a term of the everyday list.
    citations: list[Citation] = field(default_factory=list)
    reported_with: "Finding | None" = None  # The condition that this is one more code for.
    precedence: float = 0.0  # Its claim to be the principal diagnosis, from rules of sequence.
    precedence_reason: str = ""

    @property
    def sections(self) -> set[Section]:
        return {mention.section for mention in self.mentions}

    @property
    def sentences(self) -> set[int]:
        return {mention.sentence for mention in self.mentions}

    @property
    def is_listed(self) -> bool:
        return Section.DISCHARGE_DIAGNOSES in self.sections

    @property
    def is_past(self) -> bool:
        """Said to be past, and not named again as a diagnosis or in the course of this stay."""
        current = {mention.section for mention in self.mentions if not mention.is_past}
        return any(mention.is_past for mention in self.mentions) and current <= _RETELLING

    def overlaps(self, other: Mention) -> bool:
        return any(map(other.overlaps, self.mentions))
