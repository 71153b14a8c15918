"""Which finding occasioned the admission, and which were there when it began."""

import re

from coding_app.engine.guidelines.findings import Finding, Mention
from coding_app.engine.guidelines.gathering import lasts
from coding_app.engine.guidelines.worksheet import Worksheet
from coding_app.engine.reading import Section
from coding_app.terminology.claims import check_codes, is_poa_exempt

# Claims to be the principal diagnosis. They add up, with those of the rules of sequence.
NAMED_PRINCIPAL, FIRST_LISTED, ADMITTED_FOR = 5.0, 4.0, 2.0
NOT_PAST, SYMPTOM, AROSE_LATER, STATUS, NEVER_FIRST = 1.0, -2.5, -4.0, -3.0, -20.0
PER_MENTION, MOST_MENTIONS = 0.25, 4

_NAMED_PRINCIPAL = re.compile(r"principal|principle|primary|main", re.I)
_SECONDARY = re.compile(r"secondary|other|additional|associated|comorbid|complication", re.I)
_ADMITTED_FOR = re.compile(
    r"\b(admi\w+|hospitali[sz]ed|transferred|presented|presents|presenting)\b.{0,60}\b(for|with|of|because"
    r"|secondary to|due to|in)\b[^.]{0,50}$",
    re.I,
)
_AROSE = re.compile(
    r"\b(develop(ed|ing)|complicated by|post-?op\w*|intra-?op\w*|hospital day|POD|iatrogenic"
    r"|(hospital|ventilator).(acquired|associated)"
    r"|nosocomial|subsequently|spiked?|began (having|experiencing)|went into|course was (marked|notable)"
    r"|during (the|his|her|this) (stay|hospital\w*|admission|procedure|surgery))\b",
    re.I,
)
_ON_ARRIVAL = re.compile(
    r"\b(present on admission|POA|(on|at|upon) (the time of )?(admission|arrival|presentation)"
    r"|admitted|presented|emergency)\b",
    re.I,
)
_BEFORE_THE_STAY = {Section.ADMISSION_DIAGNOSES, Section.PRESENT_ILLNESS, Section.HISTORY, Section.SOCIAL_HISTORY}


def present_on_admission(sheet: Worksheet, finding: Finding) -> tuple[str | None, str]:
    """The indicator, and why."""
    if is_poa_exempt(sheet.system, finding.code):
        return None, ""
    condition = finding.reported_with if sheet.system.scheme.is_supplementary(finding.code) else None
    finding = condition or finding
    if finding.sections & _BEFORE_THE_STAY or any(mention.is_past for mention in finding.mentions):
        return "Y", "The note has it in the history or among the reasons for admission."
    if sheet.says(_ON_ARRIVAL, finding.sentences):
        return "Y", "The note says that it was there on arrival."
    if not sheet.is_newborn and sheet.says(_AROSE, finding.sentences) and not _is_first_listed(sheet, finding):
        return "N", "The note says that it arose during the stay."
    if lasts(sheet, finding.code):
        return "Y", "It is a lasting condition."
    return "Y", "Nothing in the note says that it arose later."


def claim_to_be_principal(sheet: Worksheet, finding: Finding) -> tuple[float, str]:
    """How strong its claim is, and the strongest reason for it."""
    claims = [(finding.precedence, finding.precedence_reason), (0.0, "It is the likeliest diagnosis of this stay.")]
    condition = finding.reported_with or finding
    if (rank := _rank_in_list(sheet, condition)) is not None:
        claims.append(
            (
                FIRST_LISTED / (1 + rank),
                "It is first among the discharge diagnoses." if rank == 0 else "It is among the discharge diagnoses.",
            )
        )
        if rank == 0 and any(_NAMED_PRINCIPAL.search(_heading_over(sheet, mention)) for mention in condition.mentions):
            claims.append((NAMED_PRINCIPAL - FIRST_LISTED, "The note names it as the principal diagnosis."))
    is_given_as_reason = any(
        _ADMITTED_FOR.search(sheet.text_before(mention)) and not mention.is_past for mention in finding.mentions
    )
    if Section.ADMISSION_DIAGNOSES in finding.sections or is_given_as_reason:
        claims.append((ADMITTED_FOR, "The patient was admitted for it."))

    strength = sum(claim for claim, _ in claims) + PER_MENTION * min(MOST_MENTIONS, len(finding.sentences))
    strength += NOT_PAST * (not finding.is_past) + SYMPTOM * sheet.is_symptom(finding.code)
    strength += AROSE_LATER * (present_on_admission(sheet, finding)[0] == "N")
    strength += STATUS * (sheet.system.scheme.is_supplementary(finding.code) and not finding.precedence)
    is_barred = any(
        violation.rule.endswith("_principal") for violation in check_codes(sheet.system, [finding.code]).violations
    )
    if is_barred:
        strength += NEVER_FIRST
    elif finding.reported_with:
        strength -= ADMITTED_FOR + NOT_PAST
    return strength, max(claims)[1]


def _is_first_listed(sheet: Worksheet, finding: Finding) -> bool:
    return _rank_in_list(sheet, finding) == 0


def _rank_in_list(sheet: Worksheet, finding: Finding) -> float | None:
    """Its item's place among the discharge diagnoses, from 0. Within an item, a later finding is a little lower."""

    def listed(some: Finding) -> list[Mention]:
        mentions = [mention for mention in some.mentions if mention.section == Section.DISCHARGE_DIAGNOSES]
        return [mention for mention in mentions if not _SECONDARY.search(_heading_over(sheet, mention))]

    parts = [finding, *(other for other in sheet.findings.values() if other.reported_with is finding)]
    own = min((mention for part in parts for mention in listed(part)), default=None)
    if own is None:
        return None
    earlier = {
        mention
        for other in sheet.likely()
        if other not in parts
        for mention in listed(other)
        if mention.first < own.first
    }
    items = {mention.sentence for mention in earlier}
    return len(items - {own.sentence}) + 0.2 * (own.sentence in items)


def _heading_over(sheet: Worksheet, mention: Mention) -> str:
    start = sheet.note.tokens.starts[mention.first]
    above = [heading for heading in sheet.note.headings if heading.start <= start]
    return sheet.note.text[above[-1].start : above[-1].end] if above else ""
