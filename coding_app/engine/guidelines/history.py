"""What is over: a past illness has a history code or none, and so has a habit that was given up."""

import re

from coding_app.engine.guidelines.findings import Finding
from coding_app.engine.guidelines.gathering import lasts
from coding_app.engine.guidelines.worksheet import LIKELY, UNLIKELY, Worksheet
from coding_app.engine.reading import Section

HISTORY_PROBABILITY = 0.55
_CURED = re.compile(
    r"\b(resected|excised|removed|cured|remission|NED|s/p|status post|treated in|survivor|\w+ectomy)\b", re.I
)
_FREE_OF_IT = re.compile(
    r"no (evidence of|known|further) (disease|recurrence|residual)|\bNED\b|disease.free|cancer.free|no recurrence", re.I
)
_LONG_AGO = re.compile(r"\bin (19|20)\d\d\b|\b(years|decades) ago\b", re.I)
_UNDER_TREATMENT = re.compile(
    r"\b(on|receiving|undergoing|currently|ongoing) (\w+ )?(chemo\w*|radiation|therapy"
    r"|treatment)|metasta|recurren|spread",
    re.I,
)
NEAR = 30  # Characters.
_REMOTE = re.compile(r"\b(distant|remote|childhood|as a child|resolved)\b", re.I)
_TOBACCO = re.compile(r"\b(smok(?:er|es|ed|ing)|tobacco|cigarettes?|pack[- ]years?|packs? (?:per|a) day|ppd)\b", re.I)
_GIVEN_UP = re.compile(
    r"\b(quit|former|stopped|ex-?smoker|ex|past history|used to|gave up|remote|previous(ly)?|prior)\b", re.I
)
_STILL = re.compile(r"\b(smokes|smoker|current(ly)?|continues|active|abuse|dependence|per day|a day|ppd)\b", re.I)
_NEVER = re.compile(r"\b(never|non-?smoker|none|no|denie[sd]|not|cessation|second.?hand)\b", re.I)


def date_cancers(sheet: Worksheet) -> None:
    """A cancer that is gone and not under treatment is history. One that is still there never is."""
    for finding in sheet.with_role("solid cancer"):
        if _is_cured(sheet, finding):
            _make_history(sheet, finding, max(finding.probability, HISTORY_PROBABILITY))
    for history in sheet.with_role("history of cancer"):
        is_treated = sheet.says(_UNDER_TREATMENT, history.sentences)
        if any(history.terms <= cancer.terms for cancer in sheet.likely("primary cancer")):
            sheet.drop(history, "history", "The cancer is still present.")
        elif is_treated and (code := _code_of(sheet, history.terms, "primary cancer", is_history=False)):
            sheet.replace(
                history, code, "history", "A cancer that is under treatment or has spread is coded as present."
            )


def date_illnesses(sheet: Worksheet) -> None:
    for finding in list(sheet.findings.values()):
        is_remote = all(
            _REMOTE.search(sheet.text_before(each)[-NEAR:] + sheet.text_after(each)[:NEAR]) for each in finding.mentions
        )
        is_over = is_remote and not sheet.system.scheme.is_supplementary(finding.code)
        if sheet.is_summary and finding.is_past and (is_over or not lasts(sheet, finding.code)):
            _make_history(sheet, finding, min(finding.probability, HISTORY_PROBABILITY))
    for history in sheet.with_role("history"):
        for finding in sheet.likely():
            is_the_same = finding.terms == history.terms and not sheet.has_role(finding.code, "history")
            if is_the_same and not finding.is_listed and Section.ADMISSION_DIAGNOSES not in finding.sections:
                sheet.drop(finding, "history", "The note gives this as past.", UNLIKELY)


def code_tobacco(sheet: Worksheet) -> None:
    for _, mention in sheet.search(_TOBACCO):
        sentence = sheet.text_of(mention.sentence)
        if mention.section == Section.INSTRUCTIONS or _NEVER.search(
            sheet.text_before(mention)[-30:] + sheet.text_after(mention)[:20]
        ):
            continue
        if _GIVEN_UP.search(sentence):
            role, probability = "former smoker", 0.8
        elif _STILL.search(sentence):
            role, probability = (
                "cigarette smoker" if re.search(r"cigarette|pack|ppd", sentence, re.I) else "smoker",
                0.8,
            )
        else:
            role, probability = "former smoker", 0.45  # Pack-years alone do not say whether it goes on.
        kept = sheet.add(
            sheet.code_for(role), probability, [mention], "history", "Tobacco use is coded as current or as past."
        )
        for other in sheet.with_role("tobacco"):
            if other is not kept and probability >= LIKELY:
                sheet.drop(other, "history", f"{kept.code} is coded in its place.")
        if probability >= LIKELY:
            return


def _is_cured(sheet: Worksheet, cancer: Finding) -> bool:
    sentences = [sheet.text_of(sentence) for sentence in cancer.sentences]
    if any(_FREE_OF_IT.search(text) and (_LONG_AGO.search(text) or cancer.is_past) for text in sentences):
        return True
    is_old = cancer.is_past or all(_LONG_AGO.search(text) and _CURED.search(text) for text in sentences)
    return sheet.is_summary and is_old and not sheet.says(_UNDER_TREATMENT, cancer.sentences)


def _make_history(sheet: Worksheet, finding: Finding, probability: float) -> None:
    if code := _code_of(sheet, finding.terms | sheet.lookup.title_terms(finding.code), "", is_history=True):
        history = sheet.add(code, probability, finding.mentions, "history", "The note gives this as past.")
        history.terms |= finding.terms
    sheet.drop(finding, "history", "An illness that is over is not coded as present.", UNLIKELY / 2)


def _code_of(sheet: Worksheet, terms: frozenset[str], role: str, *, is_history: bool) -> str | None:
    wordings = [
        wording
        for wording in sheet.lookup.within(terms)
        if wording.is_history == is_history
        and sheet.system.is_billable(wording.code)
        and (not role or sheet.has_role(wording.code, role))
    ]
    best = max(wordings, key=lambda wording: (wording.weight, -wording.doubt), default=None)
    return best.code if best and best.weight >= sheet.lookup.weight(terms) / 3 else None
