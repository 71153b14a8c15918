"""Codes that are chosen by a number: the range that each one covers is read from its title."""

import re

from coding_app.engine.guidelines.findings import Finding
from coding_app.engine.guidelines.tables import tables_for
from coding_app.engine.guidelines.worksheet import Worksheet
from coding_app.terminology.book import (
    plainest_leaf,
)

_BMI = re.compile(r"\b(?:BMI|body mass index)\b\D{0,12}(\d\d(?:\.\d+)?)", re.I)
_STAGE = re.compile(r"\bstage (IV|I{1,3}|V|[1-5])([ab])?\b", re.I)
_RIB_COUNT = re.compile(r"\b(\d|two|three|four|five|six|seven|eight)\s+(?:\w+[ -]){0,2}ribs?\b", re.I)
_RIBS_LISTED = re.compile(r"\bribs? ((?:\d\d?(?:th|st|nd|rd)?(?:, and |, | and |-| through | to )?)+)", re.I)
_NUMBER_WORDS = {word: number for number, word in enumerate("one two three four five six seven eight".split(), 1)}  # noqa: SIM905
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4", "V": "5"}
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
YOUNGEST_ADULT = 20  # Below it, body mass is coded as a percentile.


def code_for_number(sheet: Worksheet, role: str, number: float) -> str:
    """The code of this role whose title has the number in its range. Empty if there is none."""
    firsts = (part.partition("-")[0] for part in tables_for(sheet.system.name).codes[role].split())
    categories = {sheet.system.category(first) for first in firsts if first in sheet.system}
    for code in sorted(leaf for category in categories for leaf in sheet.system.leaves_beneath(category)):
        if sheet.has_role(code, role) and _covers(sheet.system.title(code), number):
            return code
    return ""


def _covers(title: str, number: float) -> bool:
    title = re.sub(r"(?<=\d),(?=\d)", "", title.lower())
    title = " ".join(str(_NUMBER_WORDS.get(word, word)) for word in title.split())
    bounds = [float(found) for found in _NUMBER.findall(title)]
    if not bounds:
        return False
    if "less than" in title:
        return number < bounds[0]
    if "or less" in title:
        return number <= bounds[0]
    if re.search(r"and over|or greater|or more", title):
        return number >= bounds[0]
    return bounds[0] <= number <= bounds[-1]


def code_body_mass(sheet: Worksheet) -> None:
    """The index is coded only beside a diagnosis that it bears on."""
    problems = sheet.likely("weight problem")
    is_adult = sheet.stay.age is None or sheet.stay.age >= YOUNGEST_ADULT
    stated = next(sheet.search(_BMI), None)
    if not (problems and is_adult and stated):
        return
    found, mention = stated
    code = code_for_number(sheet, "body mass index", int(float(found[1])))
    for other in sheet.with_role("body mass index"):
        sheet.drop(other, "measure", "The stated body mass index is in another range.")
    sheet.add(
        code, problems[0].probability, [mention], "measure", "The stated body mass index is in this range."
    ).reported_with = problems[0]


def code_stages(sheet: Worksheet) -> None:
    for finding in sheet.likely("kidney disease", "pressure ulcer"):
        stated = [found for sentence in sorted(finding.sentences) for found, _ in sheet.search(_STAGE, sentence)]
        stage = (_ROMAN.get(stated[0][1].upper(), stated[0][1]) + (stated[0][2] or "").lower()) if stated else ""
        if sheet.has_role(finding.code, "pressure ulcer") and tables_for(sheet.system.name).codes["ulcer stage"]:
            _add_ulcer_stage(sheet, finding, stage)
        elif stage and (code := _staged(sheet, sheet.system.path(finding.code)[-2], stage)):
            sheet.replace(finding, code, "measure", "The note gives this stage.")


def _add_ulcer_stage(sheet: Worksheet, ulcer: Finding, stage: str) -> None:
    stages = sheet.code_for("ulcer stage")
    code = _staged(sheet, stages, stage) or plainest_leaf(sheet.system, stages)
    for other in sheet.with_role("ulcer stage"):
        if other.code != code and other.sentences <= ulcer.sentences:
            sheet.drop(other, "measure", "The note gives another stage.")
    sheet.add_beside(ulcer, code, "measure", "A pressure ulcer has one code for its site and one for its stage.")


def _staged(sheet: Worksheet, parent: str, stage: str) -> str | None:
    """The code beneath the parent for this stage; or, if it has no letters, for the stage without its letter."""
    by_stage: dict[str, str] = {}
    for code in sheet.system.leaves_beneath(parent) if parent else ():
        if found := _STAGE.search(sheet.system.title(code)):
            by_stage.setdefault(_ROMAN.get(found[1].upper(), found[1]) + (found[2] or ""), code)
    return by_stage.get(stage) or by_stage.get(stage[:1])


def count_ribs(sheet: Worksheet) -> None:
    rib, multiple = sheet.lookup.terms_of("rib"), sheet.lookup.terms_of("multiple")
    for finding in sheet.with_role("injury"):
        if rib <= finding.terms and (count := _rib_count(" ".join(map(sheet.text_of, finding.sentences)))):
            finding.details |= multiple if count > 1 else sheet.lookup.terms_of("one")
            finding = sheet.replace(
                finding, code_for_number(sheet, "ribs", count), "measure", "So many ribs are broken."
            )
            if sheet.has_role(finding.code, "ribs"):
                finding.details = finding.terms


def _rib_count(text: str) -> int:
    if listed := _RIBS_LISTED.search(text):
        numbers = [int(number) for number in re.findall(r"\d+", listed[1])]
        is_range = len(numbers) == 2 and re.search("-|through|to", listed[1])
        return numbers[1] - numbers[0] + 1 if is_range else len(numbers)
    counted = _RIB_COUNT.search(text)
    return (_NUMBER_WORDS.get(counted[1].lower()) or int(counted[1])) if counted else 0
