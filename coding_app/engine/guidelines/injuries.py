"""Injuries and complications of care, and how they came about."""

import re

from coding_app.engine.guidelines.details import with_broader_terms
from coding_app.engine.guidelines.findings import Mention
from coding_app.engine.guidelines.tables import tables_for
from coding_app.engine.guidelines.worksheet import UNLIKELY, Worksheet
from coding_app.engine.reading import Section

CAUSE, CAUSE_WITHOUT_INJURY, PLACE = 0.85, 0.45, 0.55
_AT_HOME = re.compile(r"\b(at|in (his|her|the)) (home|house|kitchen|bathroom|bedroom)\b", re.I)
_STAYED_CONSCIOUS = re.compile(
    r"\b(no|without|denie[sd]|not) (\w+ ){0,2}(LOC|loss of consciousness|lose consciousness)", re.I
)
_NO_LOSS = re.compile(r"(no|without) loss of consciousness")
_FOR_REHABILITATION = re.compile(
    r"\b(was|is) admitted\b[^.]{0,90}\b(rehab\w*|transitional care|TCU|swing bed)\b|\baftercare (of|following)\b", re.I
)
NEAR_A_DEVICE = 5  # Tokens.
_DEVICE = re.compile(
    r"\b(prosthe\w+|arthroplasty|graft|catheter|implant|stent|shunt|mesh|pacemaker|defibrillator|hardware|stump|amputation)\b",
    re.I,
)
_DEVICE_PROBLEM = re.compile(
    r"\b(infect(ed|ion)|thromb(osis|osed)|clotted|occlu(ded|sion)|loose(ning)?|dislocat\w+|displace\w+|malfunction\w*|fail(ed|ure)|broken|wear|worn|leak\w*|non-?healing|necrosis|erosion)\b",
    re.I,
)
_DIAGNOSED = (Section.DISCHARGE_DIAGNOSES, Section.ADMISSION_DIAGNOSES, Section.HOSPITAL_COURSE, Section.NONE)
_NOT_A_CAUSE = (Section.INSTRUCTIONS, Section.MEDICATIONS, Section.HISTORY)


def code_external_cause(sheet: Worksheet) -> None:
    injuries = [finding for finding in sheet.with_role("injury") if finding.probability >= UNLIKELY]
    code, mention = _mechanism(sheet)
    if mention is None:
        for other in sheet.with_role("accident") if not injuries else ():
            sheet.drop(other, "external-cause", "The note tells of no injury.", UNLIKELY)
        return
    for other in sheet.with_role("accident"):
        if other.code != code and sheet.system.is_billable(code):
            sheet.drop(other, "external-cause", "Another code says how the injury came about.")
    cause = sheet.add(
        code,
        CAUSE if injuries else CAUSE_WITHOUT_INJURY,
        [mention],
        "external-cause",
        "This is how the injury came about.",
    )
    cause.reported_with = injuries[0] if injuries else None
    if injuries and (place := sheet.says(_AT_HOME, [mention.sentence])):
        sheet.add(
            sheet.code_for("at home"), PLACE, [place], "external-cause", "This is where it happened."
        ).reported_with = injuries[0]


def code_device_complications(sheet: Worksheet) -> None:
    """The Index has these under "Complications", a word that a note does not use."""
    lookup = sheet.lookup
    implied = lookup.terms_of("complication mechanical device implant graft internal reaction inflammatory stump")
    for _, device in sheet.search(_DEVICE):
        problem = sheet.says(_DEVICE_PROBLEM, [device.sentence])
        if not problem or abs(problem.first - device.first) > NEAR_A_DEVICE or problem.section not in _DIAGNOSED:
            continue
        stretch = range(min(problem.first, device.first) - NEAR_A_DEVICE, max(problem.last, device.last) + 1)
        said = with_broader_terms(sheet, set(sheet.terms_in(stretch)))
        needed = [sheet.terms_in(range(each.first, each.last + 1)) for each in (device, problem)]
        wordings = [each for each in lookup.within(said | implied) if sheet.has_role(each.code, "complication")]
        wordings = [
            each
            for each in wordings
            if each.terms & with_broader_terms(sheet, set(needed[0])) and sheet.system.is_billable(each.code)
        ]
        best = max(
            wordings,
            key=lambda each: (bool(each.terms & needed[1]), lookup.weight(each.terms & said), -each.doubt),
            default=None,
        )
        if best and not any(device.sentence in each.sentences for each in sheet.likely("complication")):
            mention = sheet.mention(min(problem.first, device.first), max(problem.last, device.last))
            finding = sheet.add(
                best.code, CAUSE, [mention], "complication", "Trouble with a device or a graft has a code of its own."
            )
            finding.terms, finding.details = best.terms & said, said
            for other in list(sheet.findings.values()):
                if other is not finding and len(other.terms) == 1 and other.overlaps(problem):
                    sheet.drop(other, "complication", f"{finding.code} is coded in its place.")


def prefer_complications(sheet: Worksheet) -> None:
    """Harm from a device or an operation is a complication of care, and not an injury."""
    for complication in sheet.likely("complication"):
        complication.precedence = max(complication.precedence, 1.5)
        complication.precedence_reason = "A complication of care is sequenced before what it caused."
        for injury in sheet.with_role("injury"):
            if injury.sentences <= complication.sentences:
                sheet.drop(injury, "complication", f"{complication.code} is coded in its place.")


def code_consciousness(sheet: Worksheet) -> None:
    """A head injury's code says whether consciousness was lost, so here a denial is a detail."""
    if not _STAYED_CONSCIOUS.search(sheet.note.text):
        return
    for finding in sheet.with_role("head injury"):
        system, extension = sheet.system, sheet.system.scheme.extension(finding.code)
        parent = system.path(finding.code)[-3 if extension else -2]
        for code in system.leaves_beneath(parent):
            if _NO_LOSS.search(system.title(code)) and system.scheme.extension(code) == extension:
                sheet.replace(finding, code, "detail", "The note says that consciousness was not lost.")
                break


def code_rehabilitation(sheet: Worksheet) -> None:
    """A stay for rehabilitation is coded as that, and after a joint replacement as its aftercare."""
    told = (mention for _, mention in sheet.search(_FOR_REHABILITATION) if mention.section != Section.INSTRUCTIONS)
    if (stay := next(told, None)) is None:
        return
    says = "The patient was admitted for rehabilitation."
    for role, precedence in (("rehabilitation", 12), ("joint aftercare", 10)):
        if role == "rehabilitation" or sheet.likely("joint replaced"):
            finding = sheet.add(sheet.code_for(role), CAUSE, [stay], "encounter", says)
            finding.precedence, finding.precedence_reason = precedence, says


def _mechanism(sheet: Worksheet) -> tuple[str, Mention | None]:
    for code, pattern in tables_for(sheet.system.name).mechanisms:
        for _, mention in sheet.search(pattern):
            if mention.section not in _NOT_A_CAUSE:
                return code, mention
    return "", None
