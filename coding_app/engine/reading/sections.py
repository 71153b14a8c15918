"""The sections of a discharge summary, found by their headings."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from coding_app.common.word_lists import read_rows
from coding_app.engine.reading.cues import RELATIVES, words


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
    IMMUNIZATIONS = "immunizations"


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
_SITE = (
    "(?:of|the|and|with|without|contrast|head|brain|neck|chest|thorax|abdomen|abdominal|pelvis|pelvic|spine|cervical"
    "|thoracic|lumbar|renal|cardiac|carotid|venous|left|right|hip|knee|angiogram|portable|repeat|transthoracic)"
)
RULES = [
    HeadingRule(name, Section(section), re.compile(pattern.replace("{diagnoses}", _DIAGNOSES).replace("{site}", _SITE)))
    for name, section, pattern in read_rows(__package__, "headings.txt", columns=3)
]

_NAME = r"(?:(?i:fam)\. ?)?[A-Za-z][A-Za-z/&()-]*+(?:[ \t]{1,2}[A-Za-z/&()-]++){0,9}"
_CANDIDATE = re.compile(
    r"(?<![^\r\n.,; ])(?<![^ ] )"  # Most places fail here, at little cost.
    rf"(?:(?:^|(?<=[\r.,;])|(?<=  ))[ \t#*=]{{0,20}}(?P<inline>{_NAME})[ \t*]{{0,3}}(?::|(?=,1\.))"
    rf"|(?:^|(?<=\r))[ \t#*=]{{0,20}}(?P<alone>{_NAME})[ \t#*=]{{0,20}}(?=[\r\n])"
    rf"|(?:^|(?<=\r))(?P<dashed>{_NAME}) [-–—](?= )"
    r"|(?:^|(?<=[.:],))(?P<scraped>[A-Z][A-Z/& -]{6,70}+)(?=,))",  # Where line breaks have become commas.
    re.MULTILINE,
)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n|\r[ \t]*\r")
_NARRATIVE = re.compile(
    r"(?<=[.\r\n])[ \t]{0,9}(?:the patient|patient|pt|admitted|we|today"
    r"|on (?:this admission|admission|arrival|examination|exam)"
    r"|during (?:this|the) (?:admission|stay)"
    r"|(?:he|she) (?:(?:was|is) (?:admitted|discharged|started)|present(?:ed|s)))\b",
    re.I,
)
_KIN = "|".join(sorted(RELATIVES | words("family maternal paternal side")))
# A sentence of treatment that names no relative.
_TREATMENT = re.compile(
    rf"(?:(?<=[\r\n])|(?<=\. ))(?![^\r\n.]{{0,200}}\b(?:{_KIN})\b)(?=[A-Z])(?!(?:s?he|they|both|it|this)\b)"
    r"[^\r\n.]{0,80}\b(?:treated|improved|resolved|settled|managed|started|continued|responded)\b",
    re.I,
)
_OF_THE_FAMILY = re.compile(rf"[^\r\n.]{{0,60}}?(?:\b(?:{_KIN})\b|:\s*(?:yes|no|y|n|none|positive|negative)\b)", re.I)
_IS_A_DISEASE = re.compile(
    r"[^\r\n]{0,60}?\b(?:heparin|enoxaparin|warfarin|apixaban|rivaroxaban|anticoag|remission|chemo|induction|relapse)",
    re.I,
)
# A line with one of these is a statement, whatever else it holds.
_NEVER_IN_A_HEADING = words("no not showed shows revealed was were is are has had denies negative normal completed")
# A line in capitals with one of these is a heading, even if no row names it.
_HEADING_WORDS = words(
    """issues problems workup treatment treatments management evaluation progress events summary plan assessment care
    stay admission discharge hospital visit review findings status outcome narrative presentation conditions notes"""
)
_CHANGES_ALL_BENEATH = (Section.FAMILY_HISTORY, Section.IMMUNIZATIONS, Section.ALLERGIES)
# After a blank line: a heading that is not known, or a full line of prose.
_AFTER_A_LIST = re.compile(r"\n[ \t\r]*\n(?=[A-Za-z](?:[^\r\n]{0,40}:|[A-Z /&]{4,40}\r?\n|[^\r\n]{64}))")
_END_OF_A_FULL_LINE = re.compile(r"(?<=\.)(?:[\r\n]|,| +)(?=[A-Z][^\r\n.]{0,80}\b(?:with|has|for)\b)")
# A family history that is finished on its heading's line, since the next names no relative.
_ONE_LINE = re.compile(
    rf"[^\r\n]{{2,200}}\.(?= ?\r?\n(?-i:[A-Z])(?![^\r\n]{{0,200}}\b(?:{_KIN})\b))"
    rf"(?! ?\r?\n(?:{_KIN}|s?he|also)\b)",
    re.I,
)
# The whole of a section that has nothing to list.
_NOTHING = re.compile(
    r"[\s,]{0,9}(?:no|n|none|nil|nkda|nka|denie[sd]|negative|unremarkable|non-?contributory|up to date|utd"
    r"|no known (?:drug )?allergies)(?: known)?(?:\.? {0,3}(?=[\r\n]))",
    re.I,
)
_TELLS_OF_TESTS = (Section.HOSPITAL_COURSE, Section.PRESENT_ILLNESS, Section.PROCEDURES, Section.DISCHARGE_DIAGNOSES)
_NO_HEADING = Heading(Section.NONE, 0, 0, "")
LONGEST_IN_LOWER_CASE = 6  # Words.
_ENDINGS = {
    Section.FAMILY_HISTORY: (_PARAGRAPH_BREAK, _NARRATIVE, _TREATMENT),
    Section.IMMUNIZATIONS: (_PARAGRAPH_BREAK, _NARRATIVE, _TREATMENT, _END_OF_A_FULL_LINE),
    Section.ALLERGIES: (_PARAGRAPH_BREAK, _NARRATIVE, _TREATMENT),
    Section.DISCHARGE_DIAGNOSES: (_AFTER_A_LIST,),
}


def find_headings(text: str) -> list[Heading]:
    headings: list[Heading] = []
    for found in _CANDIDATE.finditer(text):
        group = found.lastgroup or ""
        name = " ".join(found[group].lower().split())
        rule = _rule_for(name)
        above = headings[-1] if headings else _NO_HEADING
        start = found.start(group)
        if rule:
            if not _stays_in_its_section(rule, found, above):
                headings.append(Heading(rule.section, start, found.end(), rule.id))
        elif _ends_a_list(found, above.section) or (
            group == "inline" and _starts_unknown_section(found[group], above.section)
        ):
            # An unknown heading may itself be a diagnosis, so it stays part of the text.
            headings.append(Heading(Section.OTHER, start, start, "unknown-heading"))
    return _with_implied_ends(text, headings)


@lru_cache(maxsize=10_000)
def _rule_for(name: str) -> HeadingRule | None:
    if not _NEVER_IN_A_HEADING.isdisjoint(name.split()):
        return None
    return next((rule for rule in RULES if rule.pattern.fullmatch(name)), None)


def _stays_in_its_section(rule: HeadingRule, found: re.Match[str], above: Heading) -> bool:
    """Whether what looks like a heading is only a label within the section above it."""
    written = found[found.lastgroup or ""]
    name = written.lower()
    if found["dashed"] and above.section in (Section.HOSPITAL_COURSE, Section.DISCHARGE_DIAGNOSES):
        return not written.isupper() or name in ("pe", "all")
    if name in ("impression", "assessment"):  # A radiologist's, not the discharging physician's.
        return above.section == Section.FINDINGS and (
            not written.isupper() or (above.rule, name) == ("test", "impression")
        )
    if name == "family":  # Elsewhere it tells of a talk with them.
        return not (written.isupper() and found.string.startswith(("\r", "\n"), found.end()))
    if name in ("pe", "all"):  # Each is a disease as well.
        return bool(_IS_A_DISEASE.match(found.string, found.end())) or (name == "all" and not found["inline"])
    if rule.id == "test":
        return above.section in _TELLS_OF_TESTS and not (found["alone"] and written.isupper())
    if rule.id == "immunizations":
        return (
            not found["inline"]
            and name.endswith(("vaccine", "given", "administered", "received"))
            and not written.isupper()
        )
    is_long = len(name.split()) > LONGEST_IN_LOWER_CASE
    return is_long and written[1:].islower()


def _ends_a_list(found: re.Match[str], current: Section) -> bool:
    """Much is lost if such a section runs on, so a heading that is not known ends it, in capitals or not."""
    if current not in _CHANGES_ALL_BENEATH or _OF_THE_FAMILY.match(found.string, found.start(found.lastgroup or "")):
        return False
    written = found[found.lastgroup or ""]
    if not _HEADING_WORDS.isdisjoint(written.lower().split()):
        return written[0].isupper() and (bool(found["inline"]) or len(written.split()) <= LONGEST_IN_LOWER_CASE)
    starts_a_line = found.string[max(0, found.start() - 1) : found.start()] in "\r\n"
    return current == Section.FAMILY_HISTORY and bool(found["inline"]) and starts_a_line


def _starts_unknown_section(name: str, current: Section) -> bool:
    has_subheadings = current in (Section.HOSPITAL_COURSE, Section.FINDINGS, Section.NONE, Section.OTHER)
    is_kin = current == Section.FAMILY_HISTORY and _OF_THE_FAMILY.match(name)
    is_list_label = is_kin or name.lower().startswith(("axis", "primary", "secondary"))
    return name.isupper() and len(name) > 5 and not has_subheadings and not is_list_label


def _with_implied_ends(text: str, headings: list[Heading]) -> list[Heading]:
    """Some sections change the meaning of all beneath them, so they end where the story resumes."""
    closed = []
    for heading, limit in zip(headings, [*(heading.start for heading in headings[1:]), len(text)], strict=False):
        closed.append(heading)
        if rules := _ENDINGS.get(heading.section):
            body = limit - len(text[heading.end : limit].lstrip(" \t\r\n,")) + 1
            ends = [end.start() for rule in rules if (end := rule.search(text, body, limit))]
            if heading.section in _CHANGES_ALL_BENEATH and (answer := _NOTHING.match(text, heading.end, limit)):
                ends.append(answer.end())
            if heading.section == Section.FAMILY_HISTORY and (line := _ONE_LINE.match(text, heading.end, limit)):
                ends.append(line.end())
            if ends:
                closed.append(Heading(Section.NONE, min(ends), min(ends), "story-resumes"))
    return closed
