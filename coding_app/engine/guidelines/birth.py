"""The chapters for pregnancy and for the newborn, which take priority over all others."""

import re

from coding_app.engine.guidelines.findings import Finding, Mention
from coding_app.engine.guidelines.measures import code_for_number
from coding_app.engine.guidelines.worksheet import SURE, Worksheet
from coding_app.terminology.book import (
    plainest_leaf,
)

TERM_WEEKS = 37
TRIMESTER_STARTS = {"third": 28, "second": 14, "first": 0}
# ICD-9-CM's fifth digit, in order of preference: a complication after delivery has no code that ends in 1.
EPISODES = {"delivered": "12", "postpartum": "4", "antepartum": "3"}

_WEEKS = re.compile(
    r"\b(?:(?:at|ex|of)[- ](\d\d?)(?:[ +-]\d(?:/7)?| and \d/7)?[- ]w(?:ee)?ks?"
    r"|(\d\d?)(?:[ +-]\d/7)?[- ]w(?:ee)?ks?'?(?: of| and \d days?)? (?:gestation\w*|pregnan\w+"
    r"|EGA|preemie|preterm|infant|intrauterine))",
    re.I,
)
_GRAMS = re.compile(r"\b(\d,?\d{3}|\d{3}) ?(?:g|gm|gms|grams?)\b|\b(\d\.\d+) ?kg\b", re.I)
_BORN_HERE = re.compile(r"\b(born|delivered|liveborn|newborn|delivery)\b", re.I)
_BORN_ELSEWHERE = re.compile(r"\b(readmit\w*|transferred from|outside hospital|born at home)\b", re.I)
_BY_CESAREAN = re.compile(r"\b(by|via|through|following|after) (an? )?(\w+ ){0,3}(ces[ae]r[ei]an|c-section|c/s)", re.I)
_TWINS = re.compile(r"\btwins?\b", re.I)
_STILLBORN = re.compile(r"\b(stillb\w+|fetal demise)\b", re.I)
_DELIVERY = re.compile(r"\b(delivered|delivery|ces[ae]r[ei]an|c-section|N?SVD|liveborn)\b", re.I)
_POSTPARTUM = re.compile(r"\b(postpartum|puerper\w+)\b", re.I)


def code_pregnancy(sheet: Worksheet) -> None:
    if not sheet.is_pregnant:
        return
    weeks, weeks_mention = _weeks(sheet)
    for finding in sheet.likely():
        _add_obstetric_code(sheet, finding)
    for finding in sheet.with_role("obstetric"):
        finding = _for_this_episode(sheet, finding, weeks)
        finding.precedence, finding.precedence_reason = 3, "Codes of the pregnancy chapter are sequenced first."
    complications = [
        finding for finding in sheet.likely("obstetric") if not sheet.has_role(finding.code, "normal delivery")
    ]
    for finding in sheet.with_role("normal delivery", "normal pregnancy") if complications else ():
        sheet.drop(finding, "pregnancy", "This code is only for a pregnancy with no complication.")
    if sheet.has_delivered and (delivery := sheet.says(_DELIVERY)):
        role = "stillborn" if sheet.says(_STILLBORN) else "twins liveborn" if sheet.says(_TWINS) else "single liveborn"
        sheet.add(sheet.code_for(role), SURE, [delivery], "pregnancy", "Every delivery has a code for its outcome.")
    if weeks_mention:
        code = code_for_number(sheet, "weeks of pregnancy", weeks)
        sheet.add(
            code, SURE, [weeks_mention], "pregnancy", "The weeks of gestation are coded beside the chapter's codes."
        )


def code_newborn(sheet: Worksheet) -> None:
    if not sheet.is_newborn:
        return
    if (birth := sheet.says(_BORN_HERE)) and not sheet.says(_BORN_ELSEWHERE):
        role = "born by cesarean" if sheet.says(_BY_CESAREAN) else "born vaginally"
        code = sheet.code_for(f"twin {role}" if sheet.says(_TWINS) else role)
        says = "The record of a birth has this code first."
        finding = _in_place_of(sheet, "birth", code, birth, says)
        finding.precedence, finding.precedence_reason = 9, says
    weeks, weeks_mention = _weeks(sheet)
    if weeks_mention and weeks < TERM_WEEKS:
        code = code_for_number(sheet, "weeks at birth", weeks)
        _in_place_of(sheet, "prematurity", code, weeks_mention, "The baby was born at so many weeks.")
        for found, mention in sheet.search(_GRAMS):
            grams = int(found[1].replace(",", "")) if found[1] else round(1000 * float(found[2]))
            code = code_for_number(sheet, "birth weight", grams)
            sheet.add(code, SURE, [mention], "newborn", "The birth weight is in this range.")
            break


def _in_place_of(sheet: Worksheet, role: str, code: str, mention: Mention, says: str) -> Finding:
    for other in sheet.with_role(role):
        if other.code != code:
            sheet.drop(other, "newborn", f"{code} is coded in its place.")
    return sheet.add(code, SURE, [mention], "newborn", says)


def _weeks(sheet: Worksheet) -> tuple[int, Mention | None]:
    return next(((int(found[1] or found[2]), mention) for found, mention in sheet.search(_WEEKS)), (0, None))


def _add_obstetric_code(sheet: Worksheet, finding: Finding) -> None:
    """The chapter's own code for a condition goes before its usual one."""
    if sheet.has_role(finding.code, "pregnancy") or sheet.system.scheme.is_supplementary(finding.code):
        return
    least = sheet.lookup.weight(finding.terms) / 2
    wordings = [
        wording
        for wording in sheet.lookup.within(finding.details)
        if sheet.has_role(wording.code, "obstetric") and sheet.lookup.weight(wording.terms & finding.terms) >= least
    ]
    best = max(wordings, key=lambda wording: (wording.weight, -wording.doubt), default=None)
    if best is None:
        return
    code, says = plainest_leaf(sheet.system, best.code), "In pregnancy this condition has a code of its own."
    if sheet.has_role(finding.code, "injury") or sheet.is_symptom(finding.code):
        sheet.replace(finding, code, "pregnancy", says)
    elif not any(
        other.sentences & finding.sentences
        for other in sheet.likely("obstetric")
        if sheet.system.category(other.code) == sheet.system.category(code)
    ):
        finding.reported_with = sheet.add(code, finding.probability, finding.mentions, "pregnancy", says)


def _for_this_episode(sheet: Worksheet, finding: Finding, weeks: int) -> Finding:
    system = sheet.system
    episode = "delivered" if sheet.has_delivered else "postpartum" if sheet.says(_POSTPARTUM) else "antepartum"
    siblings = system.children(system.parent(finding.code))
    if sheet.has_role(finding.code, "needs episode"):
        wanted = [code for digit in EPISODES[episode] for code in siblings if code.endswith(digit)]
    else:
        weeks = weeks or (TERM_WEEKS if sheet.has_delivered else 0)
        trimester = next(name for name, start in TRIMESTER_STARTS.items() if weeks >= start)
        is_open = "unspecified trimester" in system.title(finding.code) and weeks
        wanted = [code for code in siblings if is_open and f"{trimester} trimester" in system.title(code)]
    return (
        sheet.replace(finding, wanted[0], "pregnancy", "This is the code for this stage of the pregnancy.")
        if wanted
        else finding
    )
