"""What the rules read and write: one note, and the findings that stand so far."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from coding_app.encounter import Stay
from coding_app.engine.guidelines.findings import Finding, Lookup, Mention, Term
from coding_app.engine.guidelines.tables import tables_for
from coding_app.engine.reading import SECTIONS, ParsedNote, Section, Time
from coding_app.engine.results import Citation
from coding_app.terminology import CodeSystem
from coding_app.terminology.book import CodeBook

LIKELY = 0.5
SURE = 0.9  # For a code that a rule calls for outright.
UNLIKELY = 0.3  # For one that a coder would leave out: it is ranked low, and not dropped.
WRONG = 0.08  # For one that another code takes the place of.
LONGEST_PREAMBLE = 400  # Characters.
_PARTS = set(Section) - {Section.NONE, Section.OTHER, Section.FINDINGS}
LONGEST_LEAD_IN = 30  # Tokens.
_PROSE = frozenset({"patient", "he", "she", "we", "will", "was", "were"})
NEAR, LONGEST_SENTENCE = 120, 2000  # Characters.


@dataclass
class Worksheet:
    system: CodeSystem
    book: CodeBook
    lookup: Lookup
    note: ParsedNote
    stay: Stay
    terms: Sequence[Term]  # Those that the note affirms, in order.
    findings: dict[str, Finding] = field(default_factory=dict)
    set_aside: dict[str, tuple[float, Citation]] = field(default_factory=dict)  # Each code's highest probability.
    is_newborn: bool = False
    is_pregnant: bool = False
    has_delivered: bool = False

    @cached_property
    def is_summary(self) -> bool:
        """Whether the note has a discharge summary's parts. Only then does it matter where a condition is named."""
        parts = [heading for heading in self.note.headings if heading.section in _PARTS]
        return bool(parts) and (parts[0].start <= LONGEST_PREAMBLE or len({part.section for part in parts}) > 2)

    @cached_property
    def has_list(self) -> bool:
        return any(heading.section == Section.DISCHARGE_DIAGNOSES for heading in self.note.headings)

    def code_for(self, role: str) -> str:
        """Empty if this system, or this model's tree, has none."""
        code = tables_for(self.system.name).codes.get(role, "")
        return code if code in self.system else ""

    def has_role(self, code: str, *roles: str) -> bool:
        ranges = tables_for(self.system.name).ranges
        return any(code in ranges[role] for role in roles)

    def is_symptom(self, code: str) -> bool:
        return self.system.chapter(code) == self.system.scheme.symptom_chapter or self.has_role(
            code, "symptom elsewhere"
        )

    def likely(self, *roles: str) -> list[Finding]:
        """The findings that would be coded as things stand: all of them, or those with one of these roles."""
        standing = [finding for finding in self.findings.values() if finding.probability >= LIKELY]
        return [finding for finding in standing if not roles or self.has_role(finding.code, *roles)]

    def with_role(self, *roles: str) -> list[Finding]:
        return [finding for finding in self.findings.values() if self.has_role(finding.code, *roles)]

    def cite(self, rule: str, says: str) -> Citation:
        return Citation(
            rule, f"{self.system.label} Official Guidelines, {tables_for(self.system.name).sources[rule]}", says
        )

    def add(self, code: str, probability: float, mentions: Iterable[Mention], rule: str, says: str) -> Finding:
        """A code that this tree lacks gives a finding that is not on the worksheet."""
        finding = self.findings.get(code) or Finding(code, probability, [])
        finding.probability = max(finding.probability, probability)
        finding.mentions = sorted({*finding.mentions, *mentions})
        if (citation := self.cite(rule, says)) not in finding.citations:
            finding.citations.append(citation)
        if self.system.is_billable(code):
            self.findings[code] = finding
            self.set_aside.pop(code, None)
        return finding

    def add_beside(self, finding: Finding, code: str, rule: str, says: str) -> Finding:
        """One more code for the same condition."""
        added = self.add(code, finding.probability, finding.mentions, rule, says)
        if added is not finding:
            added.reported_with = finding.reported_with or finding
        return added

    def replace(self, finding: Finding, code: str, rule: str, says: str) -> Finding:
        if code == finding.code or not self.system.is_billable(code):
            return finding
        better = self.add(code, finding.probability, finding.mentions, rule, says)
        better.terms |= finding.terms
        better.details |= finding.details
        if finding.precedence > better.precedence:
            better.precedence, better.precedence_reason = finding.precedence, finding.precedence_reason
        for other in self.findings.values():
            if other.reported_with is finding:
                other.reported_with = better if other is not better else None
        self.drop(finding, rule, f"{code} is coded in its place.")
        return better

    def drop(self, finding: Finding, rule: str, says: str, at_most: float = WRONG) -> None:
        self.findings.pop(finding.code, None)
        self.set_aside[finding.code] = (min(at_most, finding.probability), self.cite(rule, says))

    def search(self, pattern: re.Pattern[str], sentence: int | None = None) -> Iterator[tuple[re.Match[str], Mention]]:
        """Where the note, or one sentence, affirms something of this patient. The match's last word decides."""
        starts, ends = self.note.tokens.starts, self.note.tokens.ends
        span = (0, len(self.note.text)) if sentence is None else self._span_of(sentence)
        for found in pattern.finditer(self.note.text, *span):
            first, last = bisect_right(ends, found.start()), bisect_left(starts, found.end()) - 1
            if first <= last and self.note.facts.is_present[last]:
                yield found, self.mention(first, last)

    def says(self, pattern: re.Pattern[str], sentences: Iterable[int] | None = None) -> Mention | None:
        """The first place at which the note, or one of these sentences, affirms it."""
        places: Iterable[int | None] = [None] if sentences is None else sorted(sentences)
        return next((mention for place in places for _, mention in self.search(pattern, place)), None)

    def mention(self, first: int, last: int) -> Mention:
        note = self.note
        is_past = bool(note.facts.time[first] == Time.PAST)
        sentence, section = int(note.sentences[first]), SECTIONS[note.sections[first]]
        before = note.tokens.words[max(self.tokens_of(sentence).start, first - LONGEST_LEAD_IN) : first]
        if section == Section.DISCHARGE_DIAGNOSES and not _PROSE.isdisjoint(before):
            section = Section.HOSPITAL_COURSE  # The remarks under an item of the list are not on the list.
        return Mention(first, last, sentence, section, is_past)

    def tokens_of(self, sentence: int) -> range:
        return range(bisect_left(self._sentences, sentence), bisect_right(self._sentences, sentence))

    def text_of(self, sentence: int) -> str:
        return self.note.text[slice(*self._span_of(sentence))]

    def text_before(self, mention: Mention) -> str:
        return self.note.text[self._span_of(mention.sentence)[0] : self.note.tokens.starts[mention.first]][-NEAR:]

    def text_after(self, mention: Mention) -> str:
        return self.note.text[self.note.tokens.ends[mention.last] : self._span_of(mention.sentence)[1]][:NEAR]

    def terms_in(self, tokens: range) -> frozenset[str]:
        first, after = (bisect_left(self._term_tokens, token) for token in (tokens.start, tokens.stop))
        return frozenset(term.name for term in self.terms[first:after])

    def _span_of(self, sentence: int) -> tuple[int, int]:
        tokens = self.tokens_of(sentence)
        if not tokens:
            return 0, 0
        start = self.note.tokens.starts[tokens[0]]
        return start, min(self.note.tokens.ends[tokens[-1]], start + LONGEST_SENTENCE)

    @cached_property
    def _sentences(self) -> list[int]:
        return self.note.sentences.tolist()

    @cached_property
    def _term_tokens(self) -> list[int]:
        return [term.token for term in self.terms]
