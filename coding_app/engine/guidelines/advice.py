"""Applying the rules in order, and what comes of it for each code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from coding_app.engine.guidelines import (
    birth,
    combinations,
    details,
    diabetes,
    drugs,
    history,
    injuries,
    leaving_out,
    measures,
    neoplasms,
)
from coding_app.engine.guidelines.findings import Finding, Match
from coding_app.engine.guidelines.gathering import gather, identify_patient
from coding_app.engine.guidelines.sequence import claim_to_be_principal, present_on_admission
from coding_app.engine.guidelines.worksheet import Worksheet
from coding_app.engine.results import Citation
from coding_app.terminology.book import plainest_leaf

# A new rule is a function of the worksheet, an entry here, and a row of data/rules.txt.
RULES: list[Callable[[Worksheet], None]] = [
    neoplasms.place_cancers,
    details.gather_details,
    measures.count_ribs,
    injuries.code_device_complications,
    details.code_the_details,
    neoplasms.drop_unplaced_tumours,
    history.date_cancers,
    history.date_illnesses,
    history.code_tobacco,
    neoplasms.code_treatment_visit,
    drugs.code_drugs,
    leaving_out.leave_out_incidental_findings,
    measures.code_stages,
    measures.code_body_mass,
    leaving_out.leave_out_vaguer_codes,
    combinations.combine,
    combinations.link_hypertension,
    combinations.add_manifestations,
    diabetes.code_diabetes,
    combinations.stage_sepsis,
    combinations.add_organisms,
    injuries.prefer_complications,
    birth.code_pregnancy,
    birth.code_newborn,
    injuries.code_consciousness,
    injuries.code_external_cause,
    injuries.code_rehabilitation,
    leaving_out.leave_out_symptoms,
]
MOST_MATCHES = 3000


@dataclass
class Advice:
    """What the guidelines say of one code. If it does not stand, `probability` is the most that it may have."""

    probability: float
    stands: bool
    citations: list[Citation]
    stretches: list[tuple[int, int]] = field(default_factory=list)  # First and last tokens.
    is_listed: bool = False
    condition: str = ""
    index_path: str = ""
    poa: str | None = None
    poa_reason: str = ""
    claim: float = 0.0  # To be the principal diagnosis.
    claim_reason: str = ""


def apply_guidelines(sheet: Worksheet, matches: Sequence[Match]) -> dict[str, Advice]:
    identify_patient(sheet)
    gather(sheet, sorted(matches, key=lambda match: -match.probability)[:MOST_MATCHES])
    for rule in RULES:
        rule(sheet)
    advice = {code: Advice(most, False, [citation]) for code, (most, citation) in sheet.set_aside.items()}
    return advice | {code: _advice_on(sheet, finding) for code, finding in sheet.findings.items()}


def _advice_on(sheet: Worksheet, finding: Finding) -> Advice:
    poa, poa_reason = present_on_admission(sheet, finding)
    claim, claim_reason = claim_to_be_principal(sheet, finding)
    return Advice(
        probability=finding.probability,
        stands=True,
        citations=finding.citations,
        stretches=[(mention.first, mention.last) for mention in finding.mentions],
        is_listed=finding.is_listed,
        condition=(finding.reported_with or finding).code,
        index_path=_index_path(sheet, finding),
        poa=poa,
        poa_reason=poa_reason,
        claim=claim,
        claim_reason=claim_reason,
    )


def _index_path(sheet: Worksheet, finding: Finding) -> str:
    """The entry for this code, or for the plainest beside it, that uses most of what the note says and nothing more."""
    above = [code for code in sheet.system.path(finding.code)[::-1][:3] if sheet.system.is_assignable(code)]
    for code in above:
        leads = sheet.book.leads_to(plainest_leaf(sheet.system, code))
        met = [lead for lead in leads if frozenset() < sheet.lookup.terms_of(lead.text) <= finding.terms]
        if met:
            return max(
                met, key=lambda lead: (len(sheet.lookup.terms_of(lead.text)), not lead.is_referred, -len(lead.path))
            ).path
    return ""
