"""From matched wordings to findings: who the patient is, which code each statement means, and how firmly it is made."""

import re
from collections.abc import Sequence

from coding_app.engine.guidelines.findings import Finding, Match, Mention
from coding_app.engine.guidelines.worksheet import SURE, WRONG, Worksheet
from coding_app.engine.reading import Section
from coding_app.terminology.book import NoteKind, names_code

LEAST_CLOSENESS = 0.5
LEAST_FORMAL_CLOSENESS = 0.75  # In running prose, a title's words come near each other by chance.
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
ELSEWHERE = (0.65, 0.45)
UNLISTED = 0.7  # What is left of that for a passing illness that the physician's own list leaves out.
REPEATED = 0.12  # Added for one that is named again.
MANAGED = 0.2  # And for one that was treated, or that changed the course of the stay.
FORMAL = 0.8  # For one that is unlisted, and not among the conditions that hospitals commonly code.
UNCERTAIN = 0.75  # Unless it is among the discharge diagnoses, where it is coded as if established.
# A wording that the ranker thinks this likely is trusted in full, and one that it rules out this much.
TRUSTED_FROM, LEAST_TRUST = 0.3, 0.5

_NEWBORN = re.compile(
    r"\b(newborn|neonate|NICU|apgars?|birth ?weight|day of life|(infant|baby)\b.{0,40}\bborn)\b", re.I
)
_MOTHER = re.compile(
    r"\b(pregnan(t|cy)|gravida|G\d ?P\d+|gestation(al)?|gravidarum|postpartum|antepartum"
    r"|in labor|trimester|undelivered)\b",
    re.I,
)
_PREGNANT_NOW = re.compile(
    r"\b(pregnant|(?<!ectopic )pregnancy(?! test)|gestation(al)?|gravidarum|postpartum"
    r"|antepartum|labor|undelivered|\d+ weeks)\b",
    re.I,
)
_AT_WEEKS = re.compile(r"\bat \d\d?( \d/7)? weeks\b", re.I)
_AS_MOTHER = re.compile(
    r"\b(she|patient) (was )?(delivered|underwent)|postpartum|intrauterine pregnancy|\bterm pregnancy", re.I
)
_DELIVERED = re.compile(r"\b(delivered|delivery|ces[ae]r[ei]an|c-section|N?SVD|liveborn|viable (\w+ )?infant)\b", re.I)
_UNDELIVERED = re.compile(r"\b(undelivered|antepartum)\b", re.I)
_MANAGED = re.compile(
    r"\b(treated|treatment|developed|complicated|marked by|diagnosed|requir\w+|started on|placed on|managed"
    r"|management|admitted|repaired|repleted|replaced|ruled in|sustained|suffered|broke)\b",
    re.I,
)
_ACCIDENT = re.compile(r"\b(trauma\w*|accident|collision|crash|severed|saw|machine\w*|blast)\b", re.I)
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
    taken: dict[int, list[Match]] = {}  # By sentence.
    for match in sorted(matches, key=_merit, reverse=True):
        wording, mention = match.wording, match.mention
        if objection := _objection(sheet, match, has_trauma) or _other_sense(sheet, match, matches):
            sheet.set_aside.setdefault(wording.code, (WRONG, sheet.cite(*objection)))
            continue
        beside = taken.setdefault(mention.sentence, [])
        rivals = [
            other
            for other in beside
            if other.mention.overlaps(mention) and (other.wording.terms & wording.terms or not wording.weight)
        ]
        if not _stands(sheet, match, rivals):
            continue
        beside.append(match)
        finding = sheet.findings.setdefault(wording.code, Finding(wording.code, match.probability, []))
        finding.mentions = sorted({*finding.mentions, mention})
        finding.terms = max(finding.terms, wording.terms, key=sheet.lookup.weight)
        finding.is_everyday |= wording.doubt == 0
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


def _stands(sheet: Worksheet, match: Match, rivals: Sequence[Match]) -> bool:
    """`rivals` have taken some of its words."""
    wording, mention = match.wording, match.mention
    is_formal_aside = wording.doubt > 0 and mention.section != Section.DISCHARGE_DIAGNOSES
    if match.closeness < (LEAST_FORMAL_CLOSENESS if is_formal_aside else LEAST_CLOSENESS):
        return False
    if not rivals:
        return True
    # In "renal and hepatic failure" one word serves two conditions.
    own = wording.terms.difference(*(rival.wording.terms for rival in rivals))
    is_shared = "and" in sheet.note.tokens.words[mention.first : mention.last] and wording.doubt == 0
    if is_shared and sheet.lookup.weight(own) > LEAST_OWN_SHARE * wording.weight:
        return True
    return wording.doubt == 0 and len(rivals) == 1 and _asks_for(sheet, rivals[0].wording.code, wording.code)


def _asks_for(sheet: Worksheet, code: str, other: str) -> bool:
    """Whether a code wants the other beside it."""
    if sheet.has_role(code, "ulcer stage"):
        return sheet.has_role(other, "pressure ulcer")
    notes = sheet.book.notes(code, NoteKind.USE_ADDITIONAL)
    return any(names_code(note, other) for note in notes if "-" not in note.code)


def _merit(match: Match) -> float:
    wording = match.wording
    says = wording.weight + HISTORY_WEIGHT * wording.is_history
    return says * match.closeness**3 + match.closeness + match.probability - DOUBT_WEIGHT * wording.doubt


def _of_another_patient(sheet: Worksheet, code: str) -> bool:
    if sheet.has_role(code, "pregnancy"):
        return not sheet.is_pregnant
    return sheet.has_role(code, "newborn") and not sheet.is_newborn


def _objection(sheet: Worksheet, match: Match, has_trauma: bool) -> tuple[str, str] | None:
    wording, code = match.wording, match.wording.code
    if _of_another_patient(sheet, code):
        return "other-patient", "This code is only for a pregnant patient or a newborn, as the case may be."
    if sheet.has_role(code, "injury", "accident") and not has_trauma:
        return "external-cause", "The note tells of no injury."
    if sheet.system.title(code).lower().count("traumatic amputation") and not sheet.says(_ACCIDENT):
        return "external-cause", "The note tells of no accident."
    named = sheet.book.drugs.get(
        " ".join(sheet.note.tokens.words[max(0, match.mention.first - 1) : match.mention.last + 1])
    )
    if named and not sheet.system.scheme.is_supplementary(code):
        return "one-code", "These words name a drug."
    if sheet.has_role(code, "by drug") and sheet.book.drugs["aspirin"].cells:
        return "drug-effect", "A drug's code needs a stated poisoning or adverse effect, and depends on the intent."
    is_formal = wording.doubt > 0  # And not an everyday term.
    is_past_illness = sheet.has_role(code, "history") and not sheet.has_role(code, "history of cancer")
    if is_formal and wording.is_history and is_past_illness:
        return "history", "An illness in the history is coded as itself while it lasts."
    if (
        is_formal
        and sheet.is_summary
        and sheet.has_role(code, "encounter", "activity")
        and not (match.mention.section == Section.DISCHARGE_DIAGNOSES and len(wording.terms) > 2)
    ):
        return "encounter", "This code gives the reason for a visit, and is not for what was merely done or said in it."
    return None


def _other_sense(sheet: Worksheet, match: Match, matches: Sequence[Match]) -> tuple[str, str] | None:
    """A lone word for an injury may be part of an illness's name, even of one that is coded from other words."""
    mention = match.mention
    if mention.first != mention.last or not sheet.has_role(match.wording.code, "injury"):
        return None
    names = (other for other in matches if other.wording.doubt == 0 and other.wording.terms > match.wording.terms)
    if any(name.mention.overlaps(mention) and not sheet.has_role(name.wording.code, "injury") for name in names):
        return "one-code", "This word is part of the name of an illness."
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
        in_course = [mention.sentence for mention in finding.mentions if mention.section == Section.HOSPITAL_COURSE]
        if sheet.says(_MANAGED, in_course):
            probability = min(SURE, probability + MANAGED)
        if not finding.is_everyday:
            probability *= FORMAL
    trust = LEAST_TRUST + (1 - LEAST_TRUST) * min(1, finding.probability / TRUSTED_FROM) ** 0.5
    return probability * trust
