"""Site, side, acuity, stage, organism and cause: what the whole note says of a finding, and the code for it."""

from collections.abc import Sequence

from coding_app.engine.guidelines.findings import Finding, Mention, Wording
from coding_app.engine.guidelines.gathering import is_possible
from coding_app.engine.guidelines.tables import tables_for
from coding_app.engine.guidelines.worksheet import WRONG, Worksheet
from coding_app.engine.reading import Section
from coding_app.terminology.book import (
    vague_marks,
)

MOST_STEPS = 3
MOST_DOUBT_ELSEWHERE = 0.085  # To leave its category, a finding needs the Index, a title or an everyday term.
COMPLICATION_WEIGHT = 5  # Where a device is named, the harm is a complication of care.
MOST_SIBLINGS = 400
LONGEST_ELABORATION = 40  # Tokens.
REACH_IN_PROSE, REACH_IN_A_REPORT = 10, 4
_LISTS = (Section.DISCHARGE_DIAGNOSES, Section.ADMISSION_DIAGNOSES)
TELLING_WEIGHT = 2.0  # A term that weighs less, such as "acute", names no condition by itself.
DOUBT_WEIGHT, MOST_DOUBT = 10, 0.2
_BETWEEN_ITEMS = (",", ";", "and")
_REFERS_BACK = ("the", "this", "it", "his", "her", "these", "they")


def gather_details(sheet: Worksheet) -> None:
    """A finding's details are in its own part of each sentence, and in a sentence that goes on about it."""
    _resolve_references(sheet)
    starts: dict[int, list[tuple[int, Finding]]] = {}
    for finding in sheet.findings.values():
        if _is_a_subject(sheet, finding):
            for mention in finding.mentions:
                starts.setdefault(mention.sentence, []).append((mention.first, finding))
    claimed = {
        sentence for sentence, found in starts.items() if not all(sheet.is_symptom(each.code) for _, each in found)
    }
    unclaimed = _unclaimed_sentences(sheet, claimed) if sheet.is_summary else {}
    of_the_patient = _patient_terms(sheet)

    for finding in sheet.findings.values():
        details = set(finding.terms | of_the_patient | sheet.lookup.terms_of("side"))
        telling = {term for term in finding.terms if sheet.lookup.weight(frozenset([term])) >= TELLING_WEIGHT}
        for mention in finding.mentions:
            others = [first for first, other in starts.get(mention.sentence, ()) if other is not finding]
            details |= sheet.terms_in(_own_part(sheet, mention, others)) - _of_others(finding, mention, starts)
            if following := _sentence_after(sheet, mention, unclaimed):
                details |= following
        for sentence, terms in unclaimed.items():
            if finding.is_listed and telling & terms and _is_about(sheet, sentence, telling):
                details |= terms
        finding.details = with_broader_terms(sheet, details)


def code_the_details(sheet: Worksheet) -> None:
    for finding in list(sheet.findings.values()):
        for _ in range(MOST_STEPS):
            if finding.code not in sheet.findings or sheet.has_role(finding.code, "accident"):
                break
            options = filter(None, [_by_title(sheet, finding), _by_wording(sheet, finding)])
            better = min(options, key=lambda option: len(vague_marks(sheet.system.title(option.code))), default=None)
            if better is None:
                break
            if (
                sheet.has_role(better.code, "complication")
                and not sheet.has_role(finding.code, "injury", "complication")
                and _is_a_subject(sheet, finding)
            ):
                cause = sheet.add(
                    better.code,
                    finding.probability,
                    finding.mentions,
                    "complication",
                    "A device or an operation caused it.",
                )
                finding.reported_with = cause
                break
            finding = sheet.replace(finding, better.code, "detail", "The note gives the detail that this code adds.")
            finding.terms |= better.terms


def _resolve_references(sheet: Worksheet) -> None:
    """In "Gastric ulcer. The ulcer had perforated", the second sentence names no condition of its own."""
    words = sheet.note.tokens.words
    for finding in list(sheet.findings.values()):
        if not all(mention.first and words[mention.first - 1] in _REFERS_BACK for mention in finding.mentions):
            continue
        head = sheet.terms_in(range(finding.mentions[0].first, finding.mentions[0].first + 1))
        for earlier in sheet.findings.values():
            is_named_there = head <= earlier.terms and sheet.lookup.weight(head) >= TELLING_WEIGHT
            if (
                is_named_there
                and earlier.mentions[0].sentence < finding.mentions[0].sentence
                and len(earlier.terms) > len(head)
            ):
                sheet.drop(finding, "one-code", f"These words refer to {earlier.code}.")
                break


def _of_others(finding: Finding, mention: Mention, starts: dict[int, list[tuple[int, Finding]]]) -> set[str]:
    """The words of another condition are no detail of this one: whether the two share a code is for `combinations`."""
    others = (
        other for _, other in starts.get(mention.sentence, ()) if other is not finding and not other.overlaps(mention)
    )
    return {term for other in others for term in other.terms}


def _is_about(sheet: Worksheet, sentence: int, telling: set[str]) -> bool:
    """Whether it speaks of "the" condition, or of "her" one."""
    words = sheet.note.tokens.words
    after_a_determiner = (token + 1 for token in sheet.tokens_of(sentence) if words[token] in _REFERS_BACK)
    return any(telling & sheet.terms_in(range(token, token + 1)) for token in after_a_determiner)


def with_broader_terms(sheet: Worksheet, details: set[str]) -> frozenset[str]:
    terms_of = sheet.lookup.terms_of
    wholes = [
        whole
        for whole, parts in tables_for(sheet.system.name).broader
        if any(terms_of(part) <= details for part in parts)
    ]
    return frozenset(details).union(*map(terms_of, wholes))


def _is_a_subject(sheet: Worksheet, finding: Finding) -> bool:
    """An organism or a catch-all such as "infection" only says more about something else."""
    return (
        not sheet.has_role(finding.code, "organism")
        and finding.code not in sheet.system.scheme.catch_alls
        and finding.probability >= WRONG
    )


def _unclaimed_sentences(sheet: Worksheet, claimed: set[int]) -> dict[int, frozenset[str]]:
    """The terms of each short sentence of the story that has no finding of its own."""
    unclaimed = {}
    for sentence in set(sheet.note.sentences.tolist()) - claimed:
        tokens = sheet.tokens_of(sentence)
        section = sheet.mention(tokens[0], tokens[0]).section
        if len(tokens) <= LONGEST_ELABORATION and section not in (
            Section.INSTRUCTIONS,
            Section.MEDICATIONS,
            Section.PROCEDURES,
            Section.FINDINGS,
        ):
            unclaimed[sentence] = sheet.terms_in(tokens)
    return unclaimed


def _patient_terms(sheet: Worksheet) -> frozenset[str]:
    if sheet.is_newborn:
        return sheet.lookup.terms_of("newborn neonatal fetus")
    if sheet.has_delivered:
        return sheet.lookup.terms_of("pregnancy delivery childbirth obstetric during complicating complicated")
    return sheet.lookup.terms_of("pregnancy complicating complicated") if sheet.is_pregnant else frozenset()


def _own_part(sheet: Worksheet, mention: Mention, others: Sequence[int]) -> range:
    """Its item of a list, and those after it up to the item of the next finding. `others` are their first tokens."""
    tokens, words = sheet.tokens_of(mention.sentence), sheet.note.tokens.words
    reach = (
        LONGEST_ELABORATION if mention.section in _LISTS else REACH_IN_PROSE if sheet.is_summary else REACH_IN_A_REPORT
    )
    start = max(tokens.start, mention.first - reach)
    stop = min(tokens.stop, mention.last + reach + 1)
    breaks = [token for token in range(start, stop) if words[token] in _BETWEEN_ITEMS]
    if any(first < mention.first for first in others):
        start = max((token for token in breaks if token < mention.first), default=start)
    next_break = min((token for token in breaks if token > mention.last), default=stop)
    if later := [first for first in others if first > next_break]:
        stop = max((token for token in breaks if mention.last < token < min(later)), default=stop)
    return range(start, stop)


def _sentence_after(sheet: Worksheet, mention: Mention, unclaimed: dict[int, frozenset[str]]) -> frozenset[str] | None:
    """As in "Cellulitis. The infection involved the forearm." It must not be about the patient at large."""
    after = sheet.tokens_of(mention.sentence).stop
    words = sheet.note.tokens.words[after : after + 2]
    if len(words) < 2 or words[0] not in _REFERS_BACK or words[1] in ("patient", "pt"):
        return None
    return unclaimed.get(int(sheet.note.sentences[after]))


def _by_wording(sheet: Worksheet, finding: Finding) -> Wording | None:
    """A wording that takes in the finding's own, or that is of its category and says more."""
    system = sheet.system
    own_weight = sheet.lookup.weight(finding.terms)
    is_vague = bool(vague_marks(system.title(finding.code)))
    is_status = system.scheme.is_supplementary(finding.code)
    fuller = []
    for wording in sheet.lookup.within(finding.details):
        if wording.is_history != (is_status and finding.is_past) or wording.terms <= finding.terms:
            continue
        is_sibling = system.category(wording.code) == system.category(finding.code)
        shares = sheet.lookup.weight(wording.terms & finding.terms)
        says_more = wording.terms > finding.terms or (is_sibling and is_vague and shares >= own_weight / 3)
        is_device = (
            sheet.has_role(wording.code, "complication") and sheet.has_role(finding.code, "injury") and shares > 0
        )
        says_more |= is_device
        says_more &= (
            wording.doubt < (MOST_DOUBT if is_sibling or is_device else MOST_DOUBT_ELSEWHERE)
            and not wording.is_residual
        )
        if says_more and _may_follow(sheet, finding.code, wording.code):
            fuller.append(wording)
    best = max(
        fuller,
        key=lambda wording: (
            wording.weight
            - DOUBT_WEIGHT * wording.doubt
            + COMPLICATION_WEIGHT * sheet.has_role(wording.code, "complication")
        ),
        default=None,
    )
    return best if best and best.code != finding.code else None


def _may_follow(sheet: Worksheet, code: str, better: str) -> bool:
    system = sheet.system
    if (
        not system.is_billable(better)
        or not is_possible(sheet, better)
        or sheet.has_role(better, "by drug", "accident")
    ):
        return False
    if sheet.has_role(better, "obstetric") != sheet.has_role(code, "obstetric"):
        return False  # The obstetric code is added beside the other, by its own rule.
    return system.scheme.is_supplementary(better) == system.scheme.is_supplementary(code)


def _by_title(sheet: Worksheet, finding: Finding) -> Wording | None:
    """A code near by whose title is this one's with words that the note has, such as a side or a stage."""
    system, lookup = sheet.system, sheet.lookup
    own = lookup.title_terms(finding.code)
    said = own & finding.details
    best: Wording | None = None
    for code in _siblings(sheet, finding.code):
        terms = lookup.title_terms(code)
        added = terms - own
        if added and added <= finding.details and said <= terms and len(own - terms) <= 1:
            weight = lookup.weight(added) + len(vague_marks(system.title(code))) / 10
            if best is None or weight > best.weight:
                best = Wording(code, added, weight, 0)
    return best


def _siblings(sheet: Worksheet, code: str) -> list[str]:
    """The billable codes for the same encounter under the highest ancestor in the category that has few enough."""
    system = sheet.system
    extension = system.scheme.extension(code)
    for ancestor in system.path(code)[:-1]:
        if system.is_assignable(ancestor):
            leaves = [leaf for leaf in system.leaves_beneath(ancestor) if system.scheme.extension(leaf) == extension]
            if len(leaves) <= MOST_SIBLINGS:
                return leaves
    return []
