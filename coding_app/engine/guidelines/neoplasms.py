"""Where a cancer began, and where it has spread."""

import re
from collections.abc import Iterator

from coding_app.engine.guidelines.findings import Mention
from coding_app.engine.guidelines.worksheet import SURE, Worksheet
from coding_app.engine.reading import Section
from coding_app.terminology.book import (
    plainest_leaf,
)

LONGEST_SITE = 5  # Tokens.
_SPREAD_TO = re.compile(r"\b(metasta\w+|mets|spread)( disease| lesions?)? (to|in|involving)\b", re.I)
_SPREAD = re.compile(r"\b(metastas[ie]s|mets|metastatic (disease|lesions?))\b", re.I)
_BETWEEN_SITES = (",", "and", "or")
_ENDS_THE_SITES = (
    "with",
    "from",
    "who",
    "which",
    "was",
    "is",
    "on",
    "now",
    "s/p",
    ";",
    "(",
    ":",
    "showed",
    "has",
    "had",
    "treated",
)
_FOR_CHEMOTHERAPY = re.compile(
    r"\b(admi\w+|presents?|presented|here)\b.{0,80}?\bfor\b.{0,60}?\b(chemo\w*|cycle)\b"
    r"|\b(encounter|admission) for chemo",
    re.I,
)


def place_cancers(sheet: Worksheet) -> None:
    """A site that a cancer has spread to has the table's secondary code, and never its primary one."""
    for _, spread in sheet.search(_SPREAD_TO):
        _code_sites(sheet, spread, range(spread.last + 1, sheet.tokens_of(spread.sentence).stop))
    for _, spread in sheet.search(_SPREAD):
        _code_sites(sheet, spread, range(spread.first - 1, sheet.tokens_of(spread.sentence).start - 1, -1))


def drop_unplaced_tumours(sheet: Worksheet) -> None:
    placed = [
        finding for finding in sheet.likely("primary cancer") if not sheet.has_role(finding.code, "unplaced tumour")
    ]
    for finding in sheet.with_role("unplaced tumour") if placed and sheet.is_summary else ():
        sheet.drop(finding, "neoplasm", "The note says where the tumour is and how it behaves.")


def code_treatment_visit(sheet: Worksheet) -> None:
    visit = next(
        (mention for _, mention in sheet.search(_FOR_CHEMOTHERAPY) if mention.section != Section.INSTRUCTIONS), None
    )
    if visit and sheet.with_role("primary cancer", "secondary cancer"):
        says = "A stay for chemotherapy has this code first, and the cancer after it."
        finding = sheet.add(sheet.code_for("chemotherapy"), SURE, [visit], "neoplasm", says)
        finding.precedence, finding.precedence_reason = 9, says


def _code_sites(sheet: Worksheet, spread: Mention, tokens: range) -> None:
    placed = []
    secondary = sheet.lookup.terms_of("secondary malignant neoplasm metastasis")
    for site in _sites(sheet, tokens):
        terms = sheet.terms_in(site) - secondary
        wordings = [
            wording
            for wording in sheet.lookup.within(terms | secondary)
            if wording.terms & terms and sheet.has_role(wording.code, "secondary cancer")
        ]
        best = max(
            wordings, key=lambda wording: (sheet.lookup.weight(wording.terms & terms), -wording.doubt), default=None
        )
        if best is None:
            break
        mention = sheet.mention(site.start, site.stop - 1)
        for primary in sheet.with_role("solid cancer"):
            if primary.overlaps(mention) and len(primary.sentences) == 1 and primary.terms & terms:
                sheet.drop(primary, "neoplasm", "The cancer spread to this site, and did not begin there.")
        probability = SURE if spread.section == Section.DISCHARGE_DIAGNOSES else 0.75
        placed.append(
            sheet.add(
                plainest_leaf(sheet.system, best.code),
                probability,
                [mention],
                "neoplasm",
                "The cancer has spread to this site.",
            )
        )
        placed[-1].terms |= terms
    for other in sheet.with_role("secondary cancer") if placed else ():
        if other.overlaps(spread) and not any(citation.rule == "neoplasm" for citation in other.citations):
            sheet.drop(other, "neoplasm", "The cancer began at this site, and did not spread to it.")


def _sites(sheet: Worksheet, tokens: range) -> Iterator[range]:
    """The items of a list of sites, read outwards from the word for spread."""
    words = sheet.note.tokens.words
    item: list[int] = []
    for token in tokens:
        is_cancer = sheet.terms_in(range(token, token + 1)) & sheet.lookup.terms_of("neoplasm")
        if words[token] in _ENDS_THE_SITES or len(item) == LONGEST_SITE:
            break
        if is_cancer:
            return  # The site beside this word is where the cancer began.
        if words[token] not in _BETWEEN_SITES:
            item.append(token)
        elif item:
            yield range(min(item), max(item) + 1)
            item = []
    if item:
        yield range(min(item), max(item) + 1)
