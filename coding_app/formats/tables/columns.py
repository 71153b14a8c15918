"""Recognise what a table's columns hold from their headers."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache


class Role(StrEnum):
    IGNORED = "ignored"
    ID = "id"
    ENCOUNTER = "encounter"
    TEXT = "text"
    TEXT_CONTINUED = "text_continued"
    CODES = "codes"
    ORDER = "order"
    CODE_SYSTEM = "code_system"
    PATIENT = "patient_id"
    AGE = "age"
    SEX = "sex"
    BIRTH_DATE = "birth_date"
    DISCHARGE_DATE = "discharge_date"


_NUMBER = "(id|no|num|nbr|number|key)"
_DIAGNOSIS = "(dx|diag|dgns|diagnosis|diagnoses)"
_ICD = "icd(9|10)?(cm)?"
_CODE = "(codes?|cd)"
_PRINCIPAL = re.compile(rf"(principal|primary|prin|prncpal|main)({_ICD})?({_DIAGNOSIS}{_CODE}?|{_CODE}|{_ICD})|pdx")
_CODES = re.compile(
    rf"(final|assigned|billed|discharge|secondary|other|all)?"
    rf"({_ICD}{_DIAGNOSIS}?{_CODE}?|{_DIAGNOSIS}({_ICD})?{_CODE}?|{_CODE})(list)?(?P<position>\d{{0,2}})"
)
# These headers stand above free text as often as above codes, so their cells decide.
MAYBE_CODES = re.compile(r".*(diagnosis|diagnoses|dx|diag)\d*|labels?|assigned")

# For each role, the patterns in order of preference.
_PATTERNS = {
    Role.ENCOUNTER: [
        "hadmid",
        f"(encounter|enc|visit|admission|stay|episode|account|acct){_NUMBER}",
        "encounter|visit|account|csn|patenccsnid|fin|hadm",
    ],
    Role.ID: ["id", f"(chart|case|record){_NUMBER}?", f"(doc|document|note|report|summary|article){_NUMBER}|filename"],
    Role.TEXT: [
        "text",
        "(note|report|summary|document|doc|full|clinical|discharge|dischargesummary|chart)(text|txt|body|content)",
        "discharge(summary|note)|clinicalnotes?",
        "note|summary",
        "notes|narrative|report|body|content|document|transcription|abstract",
    ],
    Role.TEXT_CONTINUED: ["textcontinued"],
    Role.ORDER: ["seqnum|noteseq", f"(dx|diag|diagnosis|code|note)?(seq|sequence){_NUMBER}?", "rank|position|line"],
    Role.CODE_SYSTEM: ["icdversion|codesystem|codingsystem|codeversion|(code|dx|icd)type"],
    Role.PATIENT: [f"(patient|subject|pat|pt|person|member){_NUMBER}", f"mrn|medicalrecord{_NUMBER}"],
    Role.AGE: ["(patient)?age(years|yrs|inyears|atdischarge|atadmission)?"],
    Role.SEX: ["(patient)?(sex|gender)"],
    Role.BIRTH_DATE: ["dob|birthdate|dateofbirth"],
    Role.DISCHARGE_DATE: [
        "(discharge|disch|dc)(date|time|dt|datetime)|dateofdischarge|discharged(on|at)?",
        "chartdate|charttime",
    ],
}


def plain(header: str) -> str:
    return re.sub(r"[^a-z0-9]", "", header[:200].lower().lstrip("# ").replace("#", "no"))


@lru_cache(maxsize=256)
def recognise(header: tuple[str, ...]) -> tuple[Role, ...]:
    names = [plain(name) for name in header]
    roles = [
        Role.CODES
        if _PRINCIPAL.fullmatch(name) or _CODES.fullmatch(name) or name in ("label", "labels", "assigned")
        else Role.IGNORED
        for name in names
    ]
    for role, patterns in _PATTERNS.items():
        matches = (at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, name))
        if (best := next(matches, None)) is not None:
            roles[best] = role
    if "hadmid" in names and "noteid" in names:  # In MIMIC-IV the admission is the chart, and has several notes.
        roles[names.index("noteid")] = Role.IGNORED
    return tuple(roles)


def could_hold_text(header: str) -> bool:
    return recognise((header,)) == (Role.TEXT,)


def icd_version(header: str) -> str:
    """ "9" or "10" if the header names one."""
    named = re.search("icd(9|10)", plain(header))
    return named[1] if named else ""


def code_column_order(header: str) -> tuple[bool, int]:
    """The principal diagnosis first, then dx1, dx2 … dx10 by number, wherever their columns stand."""
    name = plain(header)
    numbered = _CODES.fullmatch(name)
    return not _PRINCIPAL.fullmatch(name), int(numbered["position"] or 0) if numbered else 0


def roles_among(cells: Sequence[str]) -> set[Role]:
    return set(recognise(tuple(cell if len(cell) < 60 else "" for cell in cells[:500]))) - {Role.IGNORED}


def is_data(cells: Sequence[str]) -> bool:
    """Whether the row that stands where a header should is a chart itself."""
    return not roles_among(cells) and any(len(cell) > 80 or re.fullmatch(r"\w?[\d.]{3,}", cell) for cell in cells)


def header_strength(cells: Sequence[str]) -> int:
    """2 for a row that surely heads a table of charts, 1 for one that may, and 0 otherwise."""
    roles = roles_among(cells)
    keyed = bool(roles & {Role.ID, Role.ENCOUNTER, Role.PATIENT})
    content = bool(roles & {Role.TEXT, Role.CODES})
    return 2 if keyed and content else 1 if content or (keyed and len(roles) > 1) else 0


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """Which of a table's first rows is its header: the best recognised, or else the first of full width."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(widths):
        return None
    strengths = [
        header_strength(row) if width > 1 or max(widths) == 1 else 0 for row, width in zip(rows, widths, strict=True)
    ]
    if max(strengths):
        return max(range(len(rows)), key=lambda at: (strengths[at], len(roles_among(rows[at])), -at))
    usual = max(set(widths) - {0}, key=lambda width: (widths.count(width), width))
    return next(at for at, width in enumerate(widths) if width >= usual)
