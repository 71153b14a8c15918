"""The sections of a discharge summary, found by their headings."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Section(StrEnum):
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


_DIAGNOSES = r"(?:diagnos[ie]s(?:\(es\)|/es)?|dx)"
_HEADINGS = {
    Section.ADMISSION_DIAGNOSES: rf"""(?:admi\w+|pre-?op\w*|initial|preliminary|differential|referring)\ {_DIAGNOSES}
        | {_DIAGNOSES}\ (?:on|at|upon)\ admission | chief\ complaints? | reason\ for\ \w+ | presenting\ complaint""",
    Section.DISCHARGE_DIAGNOSES: rf"""(?:(?:discharge|d/c|final|principal|principle|primary|secondary|other|additional
        |associated|post-?op\w*|active|main|hospital|transfer|admi\w+(?:\ and|\ ?/))\ ?){{0,3}}{_DIAGNOSES}
        (?:\ (?:on|at|upon)\ (?:the\ time\ of\ )?discharge)? | (?:final\ |clinical\ )?impression | assessment
        | (?:discharge\ |active\ )?problem\ list | comorbidit(?:y|ies) | complications? | cause\ of\ death
        | problems\ addressed | injuries""",
    Section.FAMILY_HISTORY: r"family\ (?:medical\ )?(?:history|hx) | fhx?",
    Section.SOCIAL_HISTORY: r"""(?:social|personal)\ (?:history|hx) | shx | habits
        | (?:family|social)(?:\ and\ |/)\w+\ history""",
    Section.PRESENT_ILLNESS: r"""(?:brief\ )?history\ of\ (?:the\ )?(?:present\w*\ )?(?:illness|complaint) | hpi
        | (?:brief\ |clinical\ )?history(?:\ and\ physical)? | presentation""",
    Section.HISTORY: r"""(?:past|previous|prior)\ (?:\w+(?:\ and\ |/|\ ))?(?:\w+\ )?(?:history|hx)
        | (?:medical|surgical)\ (?:history|hx) | pmhx? | pshx?""",
    Section.HOSPITAL_COURSE: r"""(?:\w+\ ){0,3}course(?:\ \w+){0,3} | summary\ of\ (?:\w+\ )?stay
        | assessment(?:\ and\ |/)plan | (?:hospital\ )?summary""",
    Section.ALLERGIES: r"(?:drug\ |medication\ |known\ )?allerg(?:y|ies)(?:\ \w+){0,3}",
    Section.MEDICATIONS: r"(?:\w+\ )?(?:medications?|medicines|meds)(?:\ (?:on|at|upon|prior\ to)\ \w+)?",
    Section.INSTRUCTIONS: r"""(?:\w+[ -]){0,2}instructions?(?:\ \w+){0,3} | (?:discharge\ )?follow[ -]?up(?:\ \w+)?
        | return\ precautions | f/u | advice | appointments | next\ steps | home\ care
        | (?:discharge\ )?(?:plan|diet|activity|recommendations)""",
    Section.FINDINGS: r"""(?:\w+\ )?(?:physical\ )?exam(?:ination)?(?:\ (?:on|at)\ \w+)?
        | review\ of\ systems | ros | pe
        | (?:\w+\ )?(?:labs|laboratory|results|studies|imaging|findings)(?:\ \w+){0,2} | vital\ signs | vitals""",
    Section.PROCEDURES: r"(?:\w+\ ){0,4}(?:procedures?|operations?)(?:\ performed)?",
    Section.OTHER: r"""(?:discharge\ )?(?:condition|disposition|dispo)(?:\ (?:on|at|upon)\ discharge)?
        | consult\w* | service
        | attending | addendum | \w+\ history""",
}
_KNOWN = {section: re.compile(pattern, re.VERBOSE) for section, pattern in _HEADINGS.items()}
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
        section = _known_section(name)
        current = headings[-1].section if headings else Section.NONE
        if current == Section.FINDINGS and name in ("impression", "assessment") and not found[group].isupper():
            continue  # A radiologist's impression, not the discharging physician's.
        if section:
            headings.append(Heading(section, found.start(group), found.end()))
        elif group == "inline" and _starts_unknown_section(found[group], current):
            # An unknown heading may itself be a diagnosis, so it stays part of the text.
            headings.append(Heading(Section.OTHER, found.start(group), found.start(group)))
    return _with_implied_ends(text, headings)


@lru_cache(maxsize=10_000)
def _known_section(name: str) -> Section | None:
    return next((section for section, known in _KNOWN.items() if known.fullmatch(name)), None)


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
                closed.append(Heading(Section.NONE, min(ends), min(ends)))
    return closed
