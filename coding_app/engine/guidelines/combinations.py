"""Conditions that share one code, and conditions that need a second."""

import re
from collections.abc import Iterator
from itertools import permutations

from coding_app.engine.guidelines.findings import Finding
from coding_app.engine.guidelines.gathering import is_possible
from coding_app.engine.guidelines.worksheet import UNLIKELY, Worksheet
from coding_app.terminology.book import (
    NoteKind,
    names_code,
    plainest_leaf,
    vagueness,
)

MOST_PAIRED = 40
MOST_SIBLINGS = 400
# Of the other condition's words, the share that the combination must name; and of its own, that the note must have.
LEAST_BORROWED, LEAST_IF_LINKED, LEAST_MET = 0.7, 0.3, 0.6
_NOT_HYPERTENSIVE = re.compile(
    r"not (due|related|secondary) to (\w+ )?hypertension|unrelated to (\w+ )?hypertension", re.I
)
_LINKED = re.compile(r"\b(due to|secondary to|from|caused by|related to|associated with|complicated by|with)\b", re.I)
_GROWN = re.compile(r"\b(grew|growing|grown|isolated|cultures?|positive|due to|caused by|secondary to)\b", re.I)
_SEVERE = re.compile(r"\bsevere sepsis\b", re.I)
_SHOCK = re.compile(r"\bseptic shock\b", re.I)
_FROM_SEPSIS = re.compile(
    r"\b(due to|secondary to|from|caused by|related to|setting of) (\w+ ){0,2}sepsis|\bsepsis with\b|\bseptic\b", re.I
)


def combine(sheet: Worksheet) -> None:
    """The Index and the titles join two conditions by "with". Either code's Excludes note says if it then goes."""
    findings = [finding for finding in sheet.likely() if not sheet.system.scheme.is_supplementary(finding.code)]
    for finding, other in permutations(findings[:MOST_PAIRED], 2):
        if finding.code not in sheet.findings or other.code not in sheet.findings:
            continue
        if code := _combination_of(sheet, finding, other):
            combined = sheet.replace(finding, code, "combination", "The code set has one code for both conditions.")
            combined.mentions = sorted({*combined.mentions, *other.mentions})
            combined.terms |= other.terms
            if combined is not other:
                _absorb(sheet, other, combined)


def _combination_of(sheet: Worksheet, finding: Finding, other: Finding) -> str | None:
    system, lookup = sheet.system, sheet.lookup
    is_mere_symptom = sheet.is_symptom(other.code) and not sheet.has_role(other.code, "standalone symptom")
    if is_mere_symptom or sheet.is_symptom(finding.code) or sheet.has_role(finding.code, "hypertension"):
        return None
    own_terms = finding.terms | lookup.title_terms(finding.code)
    others_terms = (other.terms | lookup.title_terms(other.code)) - own_terms
    is_linked = sheet.says(_LINKED, finding.sentences & other.sentences) is not None
    least_named = lookup.weight(other.terms - own_terms) * (LEAST_IF_LINKED if is_linked else LEAST_BORROWED)

    options: dict[str, float] = {}
    for code, terms in _joined_codes(sheet, finding.code, own_terms | others_terms):
        borrowed = lookup.weight(terms & others_terms)
        if not borrowed or borrowed < LEAST_MET * lookup.weight(terms - own_terms):
            continue
        is_presumed = (is_linked or system.scheme.presumes_with) and borrowed >= least_named
        if is_presumed or sheet.book.excludes(other.code, code):
            options[code] = max(options.get(code, 0.0), borrowed - lookup.weight(terms - own_terms - others_terms))
    return max(options, key=lambda code: (options[code], vagueness(system, code)), default=None)


def _joined_codes(sheet: Worksheet, code: str, terms: frozenset[str]) -> Iterator[tuple[str, frozenset[str]]]:
    """The category's codes that have a "with" in their title, each by its title and by any wording within the terms."""
    system, category = sheet.system, sheet.system.category(code)
    leaves = system.leaves_beneath(category)
    joined = {leaf for leaf in leaves if " with " in system.title(leaf) and leaf != code and is_possible(sheet, leaf)}
    if not joined or len(leaves) > MOST_SIBLINGS:
        return
    own_title = sheet.lookup.title_terms(code)
    yield from (
        (leaf, sheet.lookup.title_terms(leaf)) for leaf in sorted(joined) if own_title <= sheet.lookup.title_terms(leaf)
    )
    for wording in sheet.lookup.within(terms):
        if system.category(wording.code) == category and (leaf := plainest_leaf(system, wording.code)) in joined:
            yield leaf, wording.terms


def _absorb(sheet: Worksheet, other: Finding, combined: Finding) -> None:
    asked_for = sheet.book.notes(combined.code, NoteKind.USE_ADDITIONAL)
    is_named = sheet.lookup.title_terms(other.code) & other.terms <= sheet.lookup.title_terms(combined.code)
    if any(names_code(note, other.code) for note in asked_for):
        other.reported_with = combined
    elif sheet.book.excludes(other.code, combined.code) or is_named:
        sheet.drop(other, "combination", f"{combined.code} includes it.")
    else:
        other.reported_with = combined


def link_hypertension(sheet: Worksheet) -> None:
    """Kidney disease is presumed to be hypertensive, and in ICD-10-CM so is heart failure."""
    hypertension = sheet.likely("hypertension") if sheet.is_summary else sheet.with_role("hypertension")
    if not hypertension or _NOT_HYPERTENSIVE.search(sheet.note.text):
        return
    hearts = sheet.likely("heart failure") if sheet.code_for("hypertensive heart") else []
    kidneys = sheet.likely("kidney disease")
    organs = ["heart"] if hearts else []
    if kidneys:
        organs.append("late kidney" if sheet.likely("late kidney disease") else "kidney")
    if not organs:
        return
    says = "Hypertension with this kidney or heart disease is presumed to have caused it."
    combined = sheet.replace(
        hypertension[0], sheet.code_for(f"hypertensive {' and '.join(organs)}"), "hypertension", says
    )
    for finding in list(sheet.findings.values()):
        if finding is not combined and finding.code.startswith(sheet.system.scheme.hypertensive_codes):
            sheet.drop(finding, "hypertension", f"{combined.code} is coded in its place.")
    for organ in (*hearts, *kidneys):
        organ.reported_with = combined


def add_manifestations(sheet: Worksheet) -> None:
    """Where the Index gives a second code in brackets, both are reported, the cause first."""
    for finding in sheet.likely():
        leads = [lead for lead in sheet.book.leads_to(finding.code) if lead.manifestation]
        met = [lead for lead in leads if sheet.lookup.terms_of(lead.text) <= finding.terms]
        if lead := max(met, key=lambda lead: len(lead.text), default=None):
            beneath = set(sheet.system.leaves_beneath(lead.manifestation))
            code = next(
                (code for code in sheet.findings if code in beneath), plainest_leaf(sheet.system, lead.manifestation)
            )
            sheet.add_beside(finding, code, "manifestation", f"The Index gives this beside {finding.code}.")


def stage_sepsis(sheet: Worksheet) -> None:
    """Sepsis is the infection's code first, and then a code for how severe it is."""
    infections, stages = sheet.likely("systemic infection"), sheet.likely("sepsis stage")
    shock = sheet.says(_SHOCK)
    if sheet.is_newborn or not (infections or stages):
        return
    sepsis = infections[0] if infections else stages[0]
    if not infections:
        says = "Sepsis with no named organism is coded to this first."
        sepsis = sheet.add(sheet.code_for("unspecified sepsis"), sepsis.probability, sepsis.mentions, "sepsis", says)
    sepsis.precedence, sepsis.precedence_reason = 3, "Sepsis is sequenced before the infection that it came from."

    has_failed_organ = any(sheet.says(_FROM_SEPSIS, organ.sentences) for organ in sheet.likely("organ failure"))
    if shock:
        roles = ["severe sepsis with shock", "septic shock"]
    else:
        roles = ["severe sepsis" if has_failed_organ or sheet.says(_SEVERE) else "sepsis"]
    codes = [code for code in map(sheet.code_for, roles) if code]
    for stage in stages:
        if stage.code not in codes:
            sheet.drop(stage, "sepsis", "Another code says how severe the sepsis was.")
    for code in codes:
        sheet.add_beside(sepsis, code, "sepsis", "This says how severe the sepsis was.")
    for bacteremia in sheet.with_role("bacteremia"):
        sheet.drop(bacteremia, "sepsis", "Bacteremia is part of sepsis.")


def add_organisms(sheet: Worksheet) -> None:
    """An organism has a code of its own only beside an infection whose code asks for it."""
    infections = [finding for finding in sheet.likely() if _asks_for_an_organism(sheet, finding.code)]
    for organism in sheet.with_role("organism"):
        others = [finding for finding in sheet.likely() if finding is not organism and finding not in infections]
        is_included = any(
            organism.terms & finding.terms and not sheet.has_role(finding.code, "organism") for finding in others
        )
        beside = [finding for finding in infections if finding.sentences & organism.sentences]
        if infections and (beside or sheet.says(_GROWN, organism.sentences)) and (beside or not is_included):
            sheet.add_beside(
                (beside or infections)[0], organism.code, "organism", "The infection's code asks for the organism."
            )
        elif sheet.is_summary:
            sheet.drop(organism, "organism", "No code on the chart asks for an organism beside it.", UNLIKELY)


def _asks_for_an_organism(sheet: Worksheet, code: str) -> bool:
    notes = sheet.book.notes(code, NoteKind.USE_ADDITIONAL)
    is_asked = any("organism" in note.text or "infectious agent" in note.text for note in notes if "-" not in note.code)
    return (is_asked and not sheet.has_role(code, "systemic infection", "organism")) or sheet.has_role(
        code, "bacteremia"
    )
