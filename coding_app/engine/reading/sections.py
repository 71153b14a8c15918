"""The sections of a discharge summary, found by their headings."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from coding_app.common.word_lists import read_rows


class Section(StrEnum):
    """Saved rankers hold each one's place in this order, so a new one goes last."""

    NONE = ""
    DISCHARGE_DIAGNOSES = "discharge diagnoses"
    ADMISSION_DIAGNOSES = "admission diagnoses"
    PRESENT_ILLNESS = "present illness"
    HOSPITAL_COURSE = "hospital course"
    HISTORY = "history"
    SOCIAL_HISTORY = "social history"
    FAMILY_HISTORY = "family history"
    ALLERGIES = "allergies"
    MEDICATIONS = "medications"
    INSTRUCTIONS = "instructions"
    FINDINGS = "findings"
    PROCEDURES = "procedures"
    OTHER = "other"


class Heading(NamedTuple):
    """A section's text runs from the end of its heading to the start of the next."""

    section: Section
    start: int
    end: int
    rule: str


class HeadingRule(NamedTuple):
    """A row of data/headings.txt."""

    id: str
    section: Section
    pattern: re.Pattern[str]


_DIAGNOSES = r"(?:diagnos[ie]s(?:\(es\)|/es)?|dx)"
RULES = [
    HeadingRule(name, Section(section), re.compile(pattern.replace("{diagnoses}", _DIAGNOSES)))
    for name, section, pattern in read_rows(__package__, "headings.txt", columns=3)
]

_NAME = r"[A-Za-z][A-Za-z/&()-]*+(?:[ \t]{1,2}[A-Za-z/&()-]++){0,6}"
_CANDIDATE = re.compile(
    r"(?<![^\r\n.,; ])(?<![^ ] )"  # Most places fail here, at little cost.
    rf"(?:(?:^|(?<=[\r.,;])|(?<=  ))[ \t#*=]{{0,20}}(?P<inline>{_NAME})[ \t*]{{0,3}}(?::|(?=,1\.))"
    rf"|(?:^|(?<=\r))[ \t#*=]{{0,20}}(?P<alone>{_NAME})[ \t#*=]{{0,20}}(?=[\r\n]))",
    re.MULTILINE,
)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n|\r[ \t]*\r")
_NARRATIVE = re.compile(
    r"(?<=[.\r\n])\s*(?:the patient|patient|pt|admitted|(?:he|she) (?:was admitted|presented))\b", re.I
)
# After a blank line: a heading that is not known, or a full line of prose.
_AFTER_A_LIST = re.compile(r"\n[ \t\r]*\n(?=[A-Za-z](?:[^\r\n]{0,40}:|[A-Z /&]{4,40}\r?\n|[^\r\n]{64}))")
_ENDINGS = {
    Section.FAMILY_HISTORY: (_PARAGRAPH_BREAK, _NARRATIVE),
    Section.ALLERGIES: (_PARAGRAPH_BREAK, _NARRATIVE),
    Section.DISCHARGE_DIAGNOSES: (_AFTER_A_LIST,),
}


def find_headings(text: str) -> list[Heading]:
    headings: list[Heading] = []
    for found in _CANDIDATE.finditer(text):
        group = "inline" if found["inline"] else "alone"
        name = " ".join(found[group].lower().split())
        rule = _rule_for(name)
        current = headings[-1].section if headings else Section.NONE
        if current == Section.FINDINGS and name in ("impression", "assessment") and not found[group].isupper():
            continue  # A radiologist's impression, not the discharging physician's.
        if rule:
            headings.append(Heading(rule.section, found.start(group), found.end(), rule.id))
        elif group == "inline" and _starts_unknown_section(found[group], current):
            # An unknown heading may itself be a diagnosis, so it stays part of the text.
            headings.append(Heading(Section.OTHER, found.start(group), found.start(group), "unknown-heading"))
    return _with_implied_ends(text, headings)


@lru_cache(maxsize=10_000)
def _rule_for(name: str) -> HeadingRule | None:
    return next((rule for rule in RULES if rule.pattern.fullmatch(name)), None)


def _starts_unknown_section(name: str, current: Section) -> bool:
    has_subheadings = current in (Section.HOSPITAL_COURSE, Section.FINDINGS, Section.NONE, Section.OTHER)
    is_list_label = name.lower().startswith(("axis", "primary", "secondary", "mother", "father", "sister", "brother"))
    return name.isupper() and len(name) > 5 and not has_subheadings and not is_list_label


def _with_implied_ends(text: str, headings: list[Heading]) -> list[Heading]:
    """Some sections change the meaning of all beneath them, so they end where the story resumes."""
    closed = []
    for heading, limit in zip(headings, [*(heading.start for heading in headings[1:]), len(text)], strict=False):
        closed.append(heading)
        if rules := _ENDINGS.get(heading.section):
            body = limit - len(text[heading.end : limit].lstrip(" \t\r\n,")) + 1
            ends = [end.start() for rule in rules if (end := rule.search(text, body, limit))]
            if ends:
                closed.append(Heading(Section.NONE, min(ends), min(ends), "story-resumes"))
    return closed
