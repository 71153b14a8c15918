"""What a coder leaves out: symptoms of a diagnosis, incidental findings, and a vague code beside an exact one."""

import re

from coding_app.engine.guidelines.findings import Finding
from coding_app.engine.guidelines.worksheet import LIKELY, UNLIKELY, WRONG, Worksheet
from coding_app.engine.reading import Section
from coding_app.terminology.book import (
    plainest_leaf,
    vague_marks,
)

_EXPLAINED = re.compile(r"^\W*(\w+\W+){0,4}?(due to|secondary to|from|caused by|related to|because of)\b", re.I)
_INCIDENTAL = re.compile(r"\b(incidental\w*|trace|trivial|physiologic\w*|of no (clinical )?significance)\b", re.I)


def leave_out_symptoms(sheet: Worksheet) -> None:
    """The physician's own list is trusted, unless it gives the symptom's cause."""
    diagnoses = [
        finding
        for finding in sheet.likely()
        if not sheet.is_symptom(finding.code)
        and not sheet.system.scheme.is_supplementary(finding.code)
        and not finding.is_past
    ]
    if not sheet.is_summary or not diagnoses:
        return
    for finding in list(sheet.findings.values()):
        if not sheet.is_symptom(finding.code) or sheet.has_role(finding.code, "standalone symptom"):
            continue
        listed = [mention for mention in finding.mentions if mention.section == Section.DISCHARGE_DIAGNOSES]
        is_explained = any(
            _EXPLAINED.match(sheet.text_after(mention))
            and any(mention.sentence in other.sentences for other in diagnoses)
            for mention in listed
        )
        is_drug_effect = any(other.reported_with is finding for other in sheet.findings.values())
        if (not listed or is_explained or finding.code in sheet.system.scheme.catch_alls) and not is_drug_effect:
            says = "A symptom that goes with a stated diagnosis is not coded."
            sheet.drop(finding, "symptom", says, UNLIKELY * min(1, finding.probability / LIKELY))


def leave_out_incidental_findings(sheet: Worksheet) -> None:
    for finding in list(sheet.findings.values()):
        if not sheet.is_summary or finding.is_listed or finding.reported_with:
            continue
        is_only_seen = finding.sections == {Section.FINDINGS}
        is_called_so = all(_INCIDENTAL.search(sheet.text_before(mention)) for mention in finding.mentions)
        if is_only_seen or is_called_so:
            says = "A test's or an examination's finding is coded only if the physician says that it matters."
            sheet.drop(finding, "incidental", says, UNLIKELY / 2)


def leave_out_vaguer_codes(sheet: Worksheet) -> None:
    for vague in list(sheet.findings.values()):
        for exact in sheet.findings.values():
            if (
                exact.probability >= UNLIKELY
                and exact is not vague
                and exact.reported_with is not vague
                and _says_it_better(sheet, exact, vague)
            ):
                exact.probability = max(exact.probability, vague.probability)
                exact.mentions = sorted({*exact.mentions, *vague.mentions})
                sheet.drop(
                    vague,
                    "vaguer",
                    f"{exact.code} says the same more exactly.",
                    WRONG if sheet.is_summary else UNLIKELY,
                )
                break


def _says_it_better(sheet: Worksheet, exact: Finding, vague: Finding) -> bool:
    system = sheet.system
    if (
        vague.reported_with is exact
        or not vague.terms
        or any(map(system.scheme.is_supplementary, (exact.code, vague.code)))
    ):
        return False
    if sheet.has_role(vague.code, "unspecified injury"):
        return sheet.has_role(exact.code, "injury") and not sheet.has_role(exact.code, "unspecified injury")
    if exact.terms < vague.terms:
        return False
    if (
        vague.terms < exact.terms
        and system.category(vague.code) == system.category(exact.code)
        and not sheet.has_role(vague.code, "diabetes")
    ):
        return True
    openness = [len(vague_marks(system.title(finding.code))) for finding in (vague, exact)]
    is_vague = (
        openness[0] > 0
        or len(vague.terms) == 1
        or vague.code in system.scheme.catch_alls
        or "not elsewhere" in system.title(vague.code)
    )
    if (
        not is_vague
        or sheet.has_role(vague.code, "never vaguer")
        or sheet.has_role(exact.code, "obstetric") != sheet.has_role(vague.code, "obstetric")
    ):
        return False
    named = exact.terms.union(*(sheet.terms_in(range(each.first, each.last + 2)) for each in exact.mentions))
    if vague.terms < named | sheet.lookup.title_terms(exact.code) and vague.terms != exact.terms:
        is_related = system.chapter(vague.code) == system.chapter(exact.code) or not _is_an_item(sheet, vague)
        return is_related or bool(vague.sentences & exact.sentences)
    is_sibling = system.category(vague.code) == system.category(exact.code)
    if is_sibling and vague.code == plainest_leaf(system, system.category(vague.code)):
        return bool(sheet.lookup.title_terms(vague.code) & sheet.lookup.title_terms(exact.code))
    return (
        is_sibling
        and system.parent(vague.code) == system.parent(exact.code) != system.category(vague.code)
        and openness[0] > openness[1]
    )


def _is_an_item(sheet: Worksheet, finding: Finding) -> bool:
    """Whether it heads an item of the discharge diagnoses."""
    listed = [mention for mention in finding.mentions if mention.section == Section.DISCHARGE_DIAGNOSES]
    return any(not re.search("[A-Za-z]", sheet.text_before(mention)) for mention in listed)
