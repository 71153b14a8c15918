"""What a drug is to the chart: a long-term treatment, the cause of an adverse effect, or a poison."""

import re
from collections.abc import Iterator

from coding_app.engine.guidelines.findings import Finding, Mention
from coding_app.engine.guidelines.worksheet import LIKELY, SURE, UNLIKELY, Worksheet
from coding_app.engine.reading import Section
from coding_app.terminology.book import (
    Drug,
    Intent,
    plainest_leaf,
)

LONG_TERM = 0.72
ONLY_IF_CHRONIC = ("systemic steroid",)  # These are as often given for a few days.
SHORTEST_UNLISTED_NAME = 5  # The official table has "air" and "gas" too.

_TAKEN = re.compile(
    r"\b(on|takes?|taking|home|continue[ds]?|resume[ds]?|restart\w*|daily|nightly|bedtime|discharged|maintained|chronic\w*|long.term)\b",
    re.I,
)
_CHRONIC = re.compile(r"\b(chronic\w*|long.term|maintenance|dependent|for (\w+ )?(years|months))\b", re.I)
_BRIEFLY = re.compile(r"sliding|\bdrip\b|infusion|\bp\.?r\.?n\b|as needed|taper|allerg|\bavoid", re.I)
_STOPPED = re.compile(r"^\W*(\w+ ){0,2}(discontinued|stopped)", re.I)
_POISONED = re.compile(
    r"\b(overdos\w+|OD|poison\w+|ingest(ed|ion)|took (too many|an? extra|\d\d+|a (bottle|handful))|swallowed)\b", re.I
)
_CAUSED_BY = re.compile(
    r"\b(due to|secondary to|caused by|induced by|related to|attributed to|from|(reaction"
    r"|effects?) (to|of)|2/2)\s+(\S+\s+){0,2}$",
    re.I,
)
_CAUSING = re.compile(r"^[- ](induced|related|associated|toxicity)\b", re.I)
_INTENTS = {
    Intent.ACCIDENT: re.compile(r"\b(accidental\w*|unintentional\w*|inadvertent\w*|mistak\w+)\b", re.I),
    Intent.SELF_HARM: re.compile(r"\b(intentional\w*|deliberate\w*|suicid\w+|self.harm|kill (him|her)self)\b", re.I),
    Intent.ASSAULT: re.compile(r"\b(assault|homicid\w+)\b", re.I),
    Intent.UNDETERMINED: re.compile(r"\b(undetermined|unclear|unknown) intent", re.I),
}


def code_drugs(sheet: Worksheet) -> None:
    for finding in sheet.with_role("drug use"):
        if (
            any(_BRIEFLY.search(sheet.text_of(sentence)) for sentence in finding.sentences)
            and len(finding.sentences) == 1
        ):
            sheet.drop(finding, "long-term-drug", "The drug is not taken for long.", UNLIKELY)
    for drug, mention in _drugs_named(sheet):
        if mention.section == Section.ALLERGIES:
            continue
        if not mention.is_past and sheet.says(_POISONED, [mention.sentence]):
            _code_poisoning(sheet, drug, mention)
        elif not mention.is_past and (effect := _effect_of(sheet, mention)):
            for code in drug.codes(sheet.system, Intent.ADVERSE_EFFECT):
                says = "The effect is coded first, and then the drug, since it was taken as prescribed."
                cause = sheet.add(plainest_leaf(sheet.system, code), effect.probability, [mention], "drug-effect", says)
                cause.reported_with = effect if effect.code else None
        if _is_long_term(sheet, drug, mention) and sheet.is_summary:
            sheet.add(
                sheet.code_for(drug.kind),
                LONG_TERM,
                [mention],
                "long-term-drug",
                "The patient takes this drug long term.",
            )


def _drugs_named(sheet: Worksheet) -> Iterator[tuple[Drug, Mention]]:
    words, drugs = sheet.note.tokens.words, sheet.book.drugs
    is_present = sheet.note.facts.is_present
    for token, word in enumerate(words):
        pair = " ".join(words[token : token + 2])
        name = pair if pair in drugs else word
        drug = drugs.get(name)
        if drug and is_present[token] and (drug.kind or len(name) >= SHORTEST_UNLISTED_NAME):
            yield drug, sheet.mention(token, token + name.count(" "))


def _code_poisoning(sheet: Worksheet, drug: Drug, mention: Mention) -> None:
    near = (intent for intent, pattern in _INTENTS.items() if sheet.says(pattern, [mention.sentence]))
    anywhere = (intent for intent, pattern in _INTENTS.items() if sheet.says(pattern))
    intent = next(near, None) or next(anywhere, Intent[sheet.system.scheme.default_intent])
    poisoning = None
    for code in drug.codes(sheet.system, intent):
        says = f"The table of drugs gives this for {intent.value}."
        added = sheet.add(
            plainest_leaf(sheet.system, code), SURE if drug.kind else LIKELY, [mention], "drug-effect", says
        )
        added.reported_with = poisoning
        poisoning = poisoning or added
    if poisoning:
        poisoning.precedence, poisoning.precedence_reason = 3, "A poisoning is sequenced before its effects."


def _effect_of(sheet: Worksheet, drug: Mention) -> Finding | None:
    """The finding that the sentence puts down to this drug: the nearest on the side that its words point to."""
    stated = [finding for finding in sheet.findings.values() if not sheet.system.scheme.is_supplementary(finding.code)]
    places = [
        (mention, finding) for finding in stated for mention in finding.mentions if mention.sentence == drug.sentence
    ]
    if _CAUSED_BY.search(sheet.text_before(drug)):
        places = [(mention, finding) for mention, finding in places if mention.first < drug.first]
    elif not _CAUSING.match(sheet.text_after(drug)):
        return None
    elif not places:
        return Finding("", SURE, [drug])  # Toxicity, with no effect named.
    return min(places, key=lambda place: abs(place[0].last - drug.first))[1] if places else None


def _is_long_term(sheet: Worksheet, drug: Drug, mention: Mention) -> bool:
    if not sheet.code_for(drug.kind) or _STOPPED.match(sheet.text_after(mention)):
        return False
    near = sheet.text_before(mention).rpartition(",")[2] + " " + sheet.text_after(mention).partition(",")[0]
    if _BRIEFLY.search(near) or sheet.says(_POISONED, [mention.sentence]):
        return False
    if drug.kind in ONLY_IF_CHRONIC:
        return bool(_CHRONIC.search(near))
    return mention.section == Section.MEDICATIONS or bool(_TAKEN.search(sheet.text_before(mention) + " " + near))
