"""What goes into the engine and what comes out: plain values that survive a round trip through JSON."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    """What the note says about a mention."""

    AFFIRMED = "affirmed"
    NEGATED = "negated"
    UNCERTAIN = "uncertain"
    HISTORICAL = "historical"
    FAMILY = "family"
    HYPOTHETICAL = "hypothetical"


class Flag(StrEnum):
    MISSING = "missing"
    UNSUPPORTED = "unsupported"
    SPECIFICITY = "specificity"
    CANNOT_ASSESS = "cannot_assess"
    EDIT = "edit"


DOUBTS = frozenset({Flag.UNSUPPORTED, Flag.SPECIFICITY})  # The flags that say an assigned code may be wrong.


@dataclass(frozen=True)
class Thresholds:
    """A suggestion at or above `missing` is flagged, and so is an assigned code below `unsupported`."""

    missing: float = 0.67
    unsupported: float = 0.015


@dataclass(frozen=True)
class Span:
    """A stretch of the note, in code points, end exclusive."""

    start: int
    end: int
    status: str = Status.AFFIRMED
    section: str = ""


@dataclass(frozen=True)
class Citation:
    """A coding rule that bore on a code. `says` is what it did here, in plain words that never quote the note."""

    rule: str
    source: str
    says: str


@dataclass
class CodeScore:
    """The engine's view of one code on one chart. A code outside the code set has no probabilities.

    `evidence` supports the code; for an `unsupported` code it holds the sentence that speaks against it, if any.
    A code with no wording in the note has `topic_words`: the note's words that its probability rests on.
    """

    code: str
    probability: float | None
    hslda_probability: float | None
    evidence: list[Span] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    reason: str = ""
    swap_to: str | None = None
    edits: list[str] = field(default_factory=list)  # The coding edits that it breaks, each naming its rule.
    topic_words: list[str] = field(default_factory=list, repr=False)
    rules: list[Citation] = field(default_factory=list)
    index_path: str = ""  # The entry of the Alphabetic Index that leads to it, such as "Failure, heart, congestive".
    condition: str = ""  # Codes that together report one condition share this: the first of those codes.
    poa: str | None = None  # Proposed: "Y" or "N". None if the code is exempt, or nothing is proposed.
    poa_reason: str = ""

    def to_json(self) -> dict[str, Any]:
        """By hand, because the deep copies of `dataclasses.asdict` are slow."""
        evidence = [dict(vars(span)) for span in self.evidence]
        return vars(self) | {"evidence": evidence, "rules": [dict(vars(citation)) for citation in self.rules]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "CodeScore":
        evidence = [Span(**span) for span in stored["evidence"]]
        rules = [Citation(**citation) for citation in stored.get("rules", ())]
        return cls(**{**stored, "evidence": evidence, "rules": rules})


@dataclass
class ShortlistEntry:
    """One line for a coder: a suggestion with its near-duplicate siblings folded beneath it.

    If `choose` is set, `code` is a category that is sure while its last digit is not, and `alternatives` are the
    children to choose from. `code` is among the suggestions unless `choose` is set, and so is every alternative
    unless it answers a `question`.
    """

    code: str
    probability: float
    alternatives: list[str] = field(default_factory=list)
    choose: bool = False
    question: str = ""  # The detail that the note lacks and the alternatives differ in, such as "Acute or chronic?"


@dataclass
class Scores:
    """All that pages need to show a scored chart without the engine."""

    suggestions: list[CodeScore]
    assigned: list[CodeScore]
    shortlist: list[ShortlistEntry] = field(default_factory=list)
    mentions: list[Span] = field(default_factory=list)  # Conditions named but negated, family or hypothetical.
    topic_mix: list[float] = field(default_factory=list)
    token_topics: list[list[int]] = field(default_factory=list)  # [start, end, topic] for each known word.
    risk: float = 0.0  # The expected number of missing and wrong codes.
    warnings: list[str] = field(default_factory=list)
    principal: str | None = None  # Proposed, from among the suggestions and the assigned codes.
    principal_reason: str = ""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "suggestions": [score.to_json() for score in self.suggestions],
            "assigned": [score.to_json() for score in self.assigned],
            "shortlist": [dict(vars(entry)) for entry in self.shortlist],
            "mentions": [dict(vars(span)) for span in self.mentions],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Scores":
        nested = {
            "suggestions": [CodeScore.from_json(row) for row in stored["suggestions"]],
            "assigned": [CodeScore.from_json(row) for row in stored["assigned"]],
            "shortlist": [ShortlistEntry(**entry) for entry in stored["shortlist"]],
            "mentions": [Span(**span) for span in stored["mentions"]],
        }
        return cls(**{**stored, **nested})

    def to_line(self, chart_id: str, text: str) -> dict[str, Any]:
        """The public shape, shared by `suggest --format jsonl` and the API."""
        return {
            "id": chart_id,
            "text": text,
            "suggestions": [score.to_json() for score in self.suggestions],
            "assigned": [score.to_json() for score in self.assigned],
            "principal": self.principal,
            "principal_reason": self.principal_reason,
            "warnings": self.warnings,
        }
