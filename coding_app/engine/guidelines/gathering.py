"""From matched wordings to findings: who the patient is, which code each statement means, and how firmly it is made."""

import re
from collections.abc import Sequence

from coding_app.engine.guidelines.findings import Finding, Match, Mention, Wording
from coding_app.engine.guidelines.worksheet import SURE, WRONG, Worksheet
from coding_app.engine.reading import Section

CLOSE = 0.7  # A wording whose words stand this close together counts for all that it says.
LEAST_CLOSENESS = 0.5
LEAST_OWN_SHARE = 0.35  # Of a wording's weight, which no better one may have taken.
HISTORY_WEIGHT = 0.5
DOUBT_WEIGHT = 8

# The probability that a condition is coded, by the most telling place where it is named: if it lasts, and if not.
DOCUMENTED = {
    Section.DISCHARGE_DIAGNOSES: (0.95, 0.93),
    Section.ADMISSION_DIAGNOSES: (0.85, 0.7),
    Section.HISTORY: (0.85, 0.6),
    Section.HOSPITAL_COURSE: (0.75, 0.62),
    Section.SOCIAL_HISTORY: (0.7, 0.55),
    Section.PRESENT_ILLNESS: (0.72, 0.45),
    Section.NONE: (0.72, 0.6),
    Section.ALLERGIES: (0.2, 0.1),
    Section.FAMILY_HISTORY: (0.3, 0.3),
    Section.PROCEDURES: (0.3, 0.2),
    Section.MEDICATIONS: (0.4, 0.25),
    Section.INSTRUCTIONS: (0.35, 0.15),
}
ELSEWHERE = (0.45, 0.35)
UNLISTED = 0.8  # What is left of that for a passing illness that the physician's own list leaves out.
REPEATED = 0.12  # Added for one that is named again.
UNCERTAIN = 0.75  # Unless it is among the discharge diagnoses, where it is coded as if established.
# A wording that the ranker thinks this likely is trusted in full, and one that it rules out this much.
TRUSTED_FROM, LEAST_TRUST = 0.3, 0.5

_NEWBORN = re.compile(
    r"\b(newborn|neonate|NICU|apgars?|birth ?weight|day of life|(infant|baby)\b.{0,40}\bborn)\b", re.I
)
_MOTHER = re.compile(
    r"\b(pregnan(t|cy)|gravida|G\d ?P\d+|gestation(al)?|gravidarum|postpartum|antepartum|in labor|trimester|undelivered)\b",
    re.I,
)
_PREGNANT_NOW = re.compile(
    r"\b(pregnant|(?<!ectopic )pregnancy(?! test)|gestation(al)?|gravidarum|postpartum|antepartum|labor|undelivered|\d weeks)\b",
    re.I,
)
_AT_WEEKS = re.compile(r"\bat \d\d?( \d/7)? weeks\b", re.I)
_AS_MOTHER = re.compile(
    r"\b(she|patient) (was )?(delivered|underwent)|postpartum|intrauterine pregnancy|\bterm pregnancy", re.I
)
_DELIVERED = re.compile(r"\b(delivered|delivery|ces[ae]r[ei]an|c-section|N?SVD|liveborn|viable (\w+ )?infant)\b", re.I)
_UNDELIVERED = re.compile(r"\b(undelivered|antepartum)\b", re.I)
_TRAUMA = re.compile(
    r"\b(fell|falls?|injur\w+|trauma\w*|accident|collision|crash|MV[AC]|assault\w*|struck|fractur\w+|broke\w*|lacerat\w+"
    r"|contus\w+|sprain\w*|burns?|bite|bitten|wound|tear|torn|dislocat\w+|concussion|foreign body|stab\w*|gunshot)\b",
    re.I,
)


def identify_patient(sheet: Worksheet) -> None:
    """A mother's codes and her baby's never share a chart."""
    age = sheet.stay.age
    mentions_birth = sheet.says(_NEWBORN) is not None
    sheet.is_newborn = mentions_birth and not age and not sheet.says(_AS_MOTHER)
    may_be_pregnant = sheet.stay.sex != "M" and not sheet.is_newborn and (age is None or 10 <= age <= 55)
    is_pregnant_now = any(not mention.is_past for _, mention in sheet.search(_PREGNANT_NOW))
    sheet.is_pregnant = may_be_pregnant and is_pregnant_now and sheet.says(_MOTHER) is not None and _is_obstetric(sheet)
    is_delivered_now = any(not mention.is_past for _, mention in sheet.search(_DELIVERED))
    sheet.has_delivered = sheet.is_pregnant and is_delivered_now and not sheet.says(_UNDELIVERED)


def _is_obstetric(sheet: Worksheet) -> bool:
    """A gynecological history gives a woman's pregnancies too, and "6 weeks" may be her follow-up."""
    found = [match[0].lower() for match, mention in sheet.search(_PREGNANT_NOW) if not mention.is_past]
    return any(not word.endswith("weeks") for word in found) or sheet.says(_AT_WEEKS) is not None


def gather(sheet: Worksheet, matches: Sequence[Match]) -> None:
    """Each stretch of words goes to the wording that says most of it, and each code's stretches make its finding."""
    has_trauma = sheet.says(_TRAUMA) is not None
    taken: set[tuple[int, str]] = set()
    for match in sorted(matches, key=_merit, reverse=True):
        wording, mention = match.wording, match.mention
        if objection := _objection(sheet, wording, has_trauma):
            sheet.set_aside.setdefault(wording.code, (WRONG, sheet.cite(*objection)))
            continue
        free = frozenset(
            term for term in wording.terms if (mention.sentence, term) not in taken or _is_apart(sheet, mention)
        )
        if match.closeness < LEAST_CLOSENESS or sheet.lookup.weight(free) <= LEAST_OWN_SHARE * wording.weight:
            continue
        taken |= {(mention.sentence, term) for term in wording.terms}
        finding = sheet.findings.setdefault(wording.code, Finding(wording.code, match.probability, []))
        finding.mentions = sorted({*finding.mentions, mention})
        finding.terms = max(finding.terms, wording.terms, key=sheet.lookup.weight)
    for finding in sheet.findings.values():
        sheet.set_aside.pop(finding.code, None)
        if sheet.is_summary:
            finding.probability = _as_documented(sheet, finding)


def is_possible(sheet: Worksheet, code: str) -> bool:
    return not _of_another_patient(sheet, code)


def lasts(sheet: Worksheet, code: str) -> bool:
    if sheet.has_role(code, "passes"):
        return False
    return (
        code in sheet.book.chronic_codes or sheet.has_role(code, "lasts") or sheet.system.scheme.is_supplementary(code)
    )


def _is_apart(sheet: Worksheet, mention: Mention) -> bool:
    return not any(finding.overlaps(mention) for finding in sheet.findings.values())


def _merit(match: Match) -> float:
    wording = match.wording
    says = wording.weight + HISTORY_WEIGHT * wording.is_history
    return (
        says * min(1, match.closeness / CLOSE) ** 3 + match.closeness + match.probability - DOUBT_WEIGHT * wording.doubt
    )


def _of_another_patient(sheet: Worksheet, code: str) -> bool:
    if sheet.has_role(code, "pregnancy"):
        return not sheet.is_pregnant
    return sheet.has_role(code, "newborn") and not sheet.is_newborn


def _objection(sheet: Worksheet, wording: Wording, has_trauma: bool) -> tuple[str, str] | None:
    code = wording.code
    if _of_another_patient(sheet, code):
        return "other-patient", "This code is only for a pregnant patient or a newborn, as the case may be."
    if sheet.has_role(code, "injury", "accident") and not has_trauma:
        return "external-cause", "The note tells of no injury."
    if sheet.has_role(code, "by drug") and sheet.book.drugs["aspirin"].cells:
        return "drug-effect", "A drug's code needs a stated poisoning or adverse effect, and depends on the intent."
    if wording.is_history and wording.doubt > 0 and sheet.has_role(code, "history"):
        if not sheet.has_role(code, "history of cancer"):
            return "history", "An illness in the history is coded as itself while it lasts."
    return None


def _as_documented(sheet: Worksheet, finding: Finding) -> float:
    is_lasting = lasts(sheet, finding.code)
    is_allergy = sheet.system.scheme.is_supplementary(finding.code) and Section.ALLERGIES in finding.sections

    def by_place(mention: Mention) -> float:
        probability = DOCUMENTED.get(mention.section, ELSEWHERE)[not is_lasting]
        is_listed = mention.section == Section.DISCHARGE_DIAGNOSES
        return probability * UNCERTAIN if mention.is_uncertain and not is_listed else probability

    probability = DOCUMENTED[Section.HISTORY][0] if is_allergy else max(map(by_place, finding.mentions))
    if not finding.is_listed:
        if sheet.has_list and not is_lasting:
            probability *= UNLISTED
        if len(finding.sentences) > 1:
            probability = min(SURE, probability + REPEATED)
    trust = LEAST_TRUST + (1 - LEAST_TRUST) * min(1, finding.probability / TRUSTED_FROM) ** 0.5
    return probability * trust
