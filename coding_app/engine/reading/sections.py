"""The sections of a discharge summary, found by their headings."""

import re
from enum import StrEnum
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
    Section.ADMISSION_DIAGNOSES: rf"""(?:admi\w+|pre-?op\w*|initial|differential|referring)\ {_DIAGNOSES}
        | {_DIAGNOSES}\ (?:on|at|upon)\ admission | chief\ complaints? | reason\ for\ \w+ | presenting\ complaint""",
    Section.DISCHARGE_DIAGNOSES: rf"""(?:(?:discharge|final|principal|principle|primary|secondary|other|additional
        |associated|post-?op\w*|active|main|hospital|transfer|admi\w+(?:\ and|\ ?/))\ ?){{0,3}}{_DIAGNOSES}
        (?:\ (?:on|at|upon)\ (?:the\ time\ of\ )?discharge)? | (?:final\ |clinical\ )?impression | assessment
        | (?:discharge\ |active\ )?problem\ list | comorbidit(?:y|ies) | complications? | cause\ of\ death""",
    Section.FAMILY_HISTORY: r"family\ (?:medical\ )?(?:history|hx) | fhx?",
    Section.SOCIAL_HISTORY: r"""(?:social|personal)\ (?:history|hx) | shx | habits
        | (?:family|social)(?:\ and\ |/)\w+\ history""",
    Section.PRESENT_ILLNESS: r"""(?:brief\ )?history\ of\ (?:the\ )?present\w*\ (?:illness|complaint) | hpi
        | (?:brief\ |clinical\ )?history(?:\ and\ physical)? | presentation""",
    Section.HISTORY: r"""(?:past|previous|prior)\ (?:\w+(?:\ and\ |/|\ ))?(?:\w+\ )?(?:history|hx)
        | (?:medical|surgical)\ (?:history|hx) | pmhx? | pshx?""",
    Section.HOSPITAL_COURSE: r"""(?:brief\ |summary\ of\ )?(?:hospital|clinical|icu)\ course(?:\ \w+){0,3}
        | course(?:\ in\ (?:the\ )?hospital)? | assessment(?:\ and\ |/)plan | (?:hospital\ )?summary""",
    Section.ALLERGIES: r"(?:drug\ |medication\ |known\ )?allerg(?:y|ies)(?:\ \w+){0,3}",
    Section.MEDICATIONS: r"(?:\w+\ )?(?:medications?|meds)(?:\ (?:on|at|upon|prior\ to)\ \w+)?",
    Section.INSTRUCTIONS: r"""(?:\w+[ -]){0,2}instructions?(?:\ \w+){0,3} | (?:discharge\ )?follow[ -]?up(?:\ \w+)?
        | return\ precautions | (?:discharge\ )?(?:plan|diet|activity|recommendations)""",
    Section.FINDINGS: r"""(?:\w+\ )?(?:physical\ )?exam(?:ination)?(?:\ (?:on|at)\ \w+)?
        | review\ of\ systems | ros | pe
        | (?:\w+\ )?(?:labs|laboratory|results|studies|imaging|findings)(?:\ \w+){0,2} | vital\ signs | vitals""",
    Section.PROCEDURES: r"(?:\w+\ ){0,4}(?:procedures?|operations?)(?:\ performed)?",
    Section.OTHER: r"""(?:discharge\ )?(?:condition|disposition)(?:\ (?:on|at|upon)\ discharge)? | consult\w* | service
        | attending | code\ status | addendum""",
}
_KNOWN = {section: re.compile(pattern, re.VERBOSE) for section, pattern in _HEADINGS.items()}
_NAME = r"[A-Za-z][A-Za-z/&()-]*(?:[ \t]{1,2}[A-Za-z/&()-]+){0,6}"
_CANDIDATE = re.compile(
    rf"(?:^|(?<=[\r.,;])|(?<=  ))[ \t#*=]{{0,20}}(?P<inline>{_NAME})[ \t*]{{0,3}}:"
    rf"|(?:^|(?<=\r))[ \t#*=]{{0,20}}(?P<alone>{_NAME})[ \t#*=]{{0,20}}(?=[\r\n])",
    re.MULTILINE,
)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n|\r[ \t]*\r")
_NARRATIVE = re.compile(
    r"(?<=[.\r\n])\s*(?:the patient|patient|pt|admitted|(?:he|she) (?:was admitted|presented))\b", re.I
)


def find_headings(text: str) -> list[Heading]:
    headings: list[Heading] = []
    for found in _CANDIDATE.finditer(text):
        group = "inline" if found["inline"] else "alone"
        name = " ".join(found[group].lower().split())
        section = next((section for section, known in _KNOWN.items() if known.fullmatch(name)), None)
        current = headings[-1].section if headings else Section.NONE
        if current == Section.FINDINGS and name in ("impression", "assessment") and not found[group].isupper():
            continue  # A radiologist's impression, not the discharging physician's.
        if section:
            headings.append(Heading(section, found.start(group), found.end()))
        elif group == "inline" and _starts_unknown_section(found[group], current):
            # An unknown heading may itself be a diagnosis, so it stays part of the text.
            headings.append(Heading(Section.OTHER, found.start(group), found.start(group)))
    return _with_implied_ends(text, headings)


def _starts_unknown_section(name: str, current: Section) -> bool:
    has_subheadings = current in (Section.HOSPITAL_COURSE, Section.FINDINGS, Section.NONE, Section.OTHER)
    is_list_label = name.lower().startswith(("axis", "primary", "secondary", "mother", "father", "sister", "brother"))
    return name.isupper() and len(name) > 5 and not has_subheadings and not is_list_label


def _with_implied_ends(text: str, headings: list[Heading]) -> list[Heading]:
    """Family history and allergies change the meaning of all beneath them, so they end where the story resumes."""
    closed = []
    for heading, limit in zip(headings, [*(heading.start for heading in headings[1:]), len(text)], strict=False):
        closed.append(heading)
        if heading.section in (Section.FAMILY_HISTORY, Section.ALLERGIES):
            body = limit - len(text[heading.end : limit].lstrip(" \t\r\n,")) + 1
            ends = [end.start() for rule in (_PARAGRAPH_BREAK, _NARRATIVE) if (end := rule.search(text, body, limit))]
            if ends:
                closed.append(Heading(Section.NONE, min(ends), min(ends)))
    return closed
