"""Injuries and complications of care, and how they came about."""

import re

from coding_app.engine.guidelines.tables import tables_for
from coding_app.engine.guidelines.worksheet import Worksheet
from coding_app.engine.reading import Section

CAUSE, CAUSE_WITHOUT_INJURY, PLACE = 0.85, 0.45, 0.55
_AT_HOME = re.compile(r"\b(at|in (his|her|the)) (home|house|kitchen|bathroom|bedroom)\b", re.I)
_NOT_A_CAUSE = (Section.INSTRUCTIONS, Section.MEDICATIONS, Section.HISTORY)


def code_external_cause(sheet: Worksheet) -> None:
    injuries = sheet.likely("injury")
    for code, pattern in tables_for(sheet.system.name).mechanisms:
        told = (mention for _, mention in sheet.search(pattern) if mention.section not in _NOT_A_CAUSE)
        if mention := next(told, None):
            break
    else:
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


def prefer_complications(sheet: Worksheet) -> None:
    """Harm from a device or an operation is a complication of care, and not an injury."""
    for complication in sheet.likely("complication"):
        complication.precedence = max(complication.precedence, 1.5)
        complication.precedence_reason = "A complication of care is sequenced before what it caused."
        for injury in sheet.with_role("injury"):
            if injury.sentences <= complication.sentences:
                sheet.drop(injury, "complication", f"{complication.code} is coded in its place.")
