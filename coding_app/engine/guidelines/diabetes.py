"""A patient has one type of diabetes, and it is not "without complication" beside a complication."""

import re

from coding_app.engine.guidelines.worksheet import Worksheet

_TYPE_ONE = re.compile(r"\btype (1|I|one)\b|\bT1DM\b|\bDM ?1\b|\bjuvenile", re.I)
_UNCONTROLLED = re.compile(r"\b(uncontrolled|out of control)\b", re.I)


def code_diabetes(sheet: Worksheet) -> None:
    findings = sheet.with_role("diabetes")
    sentences = {sentence for finding in findings for sentence in finding.sentences}
    is_type_one = sheet.says(_TYPE_ONE, sentences) is not None
    is_uncontrolled = sheet.says(_UNCONTROLLED, sentences) is not None
    for finding in findings:
        code = sheet.system.scheme.diabetes_code(finding.code, is_type_one, is_uncontrolled)
        sheet.replace(finding, code, "diabetes", "Every code for the diabetes has the type that the note gives.")

    complicated = [each for each in sheet.likely("diabetes") if not sheet.has_role(each.code, "plain diabetes")]
    for plain in sheet.with_role("plain diabetes") if complicated else ():
        complicated[0].probability = max(complicated[0].probability, plain.probability)
        sheet.replace(plain, complicated[0].code, "diabetes", "The diabetes has a complication.")
