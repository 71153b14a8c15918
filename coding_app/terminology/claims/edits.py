"""Coding edits: rules that a chart's codes must keep, whatever its note says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from coding_app.terminology.scheme import RuleSet, Scheme
from coding_app.terminology.tree import CodeSystem

RULE_NAMES = {
    "unknown_code": "Unknown code",
    "not_billable": "Not billable",
    "duplicate": "Duplicate",
    "sex_conflict": "Sex conflict",
    "age_conflict": "Age conflict",
    "external_cause_principal": "External cause as principal",
    "manifestation_principal": "Manifestation as principal",
    "unacceptable_principal": "Unacceptable principal",
}
# These have real exceptions (a transgender patient, a pregnancy at 56), so a coder may override them with a reason.
_OVERRIDABLE = {"sex_conflict", "age_conflict", "unacceptable_principal"}
_CHILDREN_OFFERED = 10


@dataclass(frozen=True)
class Violation:
    """`rule` is a key of RULE_NAMES, and `message` starts with that name."""

    rule: str
    code: str
    message: str
    blocking: bool


@dataclass(frozen=True)
class EditReport:
    """`not_checked` has one sentence for each rule that could not be applied."""

    violations: list[Violation]
    not_checked: list[str]


def check_codes(
    system: CodeSystem, codes: Sequence[str], *, age: int | None = None, sex: str | None = None
) -> EditReport:
    """Check a chart's dotted codes, of which the first is the principal diagnosis. Sex is "F", "M" or unknown."""
    rules = system.scheme.edits
    violations = []
    for position, code in enumerate(dict.fromkeys(codes)):
        faults = []
        if code not in system:
            faults.append(("unknown_code", f"is not in {system.label}"))
        elif rules:
            faults += _billing_faults(system, code)
            faults += _patient_faults(rules, code, age, sex)
            if position == 0:
                faults += _principal_faults(rules, code, system.title(code))
        if codes.count(code) > 1:
            faults.append(("duplicate", "is on the chart more than once"))
        violations += [
            Violation(rule, code, f"{RULE_NAMES[rule]}: {code} {fault}.", rule not in _OVERRIDABLE)
            for rule, fault in faults
        ]
    return EditReport(violations, list(_not_checked(rules, age, sex)) if rules else [])


def conflicts_with_patient(system: CodeSystem, code: str, *, age: int | None, sex: str | None) -> bool:
    """Whether the patient's age or sex is known and rules the code out."""
    rules = system.scheme.edits
    if rules is None or not _depends_on_patient(system.scheme, code):
        return False
    return any(_patient_faults(rules, code, age, sex))


@cache
def _depends_on_patient(scheme: Scheme, code: str) -> bool:
    """Few codes do, and scoring asks about hundreds for each chart."""
    rules = scheme.edits
    limited = [rules.female_only, rules.male_only, *(limit.codes for limit in rules.age_limits)] if rules else []
    return any(code in codes for codes in limited)


def _billing_faults(system: CodeSystem, code: str) -> Iterator[tuple[str, str]]:
    if system.is_billable(code):
        return
    children = list(system.children(code))
    offered = ", ".join(children[:_CHILDREN_OFFERED]) + (" and others" if len(children) > _CHILDREN_OFFERED else "")
    yield "not_billable", f"needs a more specific code: choose from {offered}" if children else "cannot be reported"


def _patient_faults(rules: RuleSet, code: str, age: int | None, sex: str | None) -> Iterator[tuple[str, str]]:
    if sex == "M" and code in rules.female_only:
        yield "sex_conflict", "is for female patients, and this patient is male"
    if sex == "F" and code in rules.male_only:
        yield "sex_conflict", "is for male patients, and this patient is female"
    if age is None:
        return
    for limit in rules.age_limits:
        if not limit.youngest <= age <= limit.oldest and code in limit.codes:
            yield "age_conflict", f"is for {limit.patients}, and this patient is aged {age}"
            return


def _principal_faults(rules: RuleSet, code: str, title: str) -> Iterator[tuple[str, str]]:
    if code in rules.external_causes:
        yield "external_cause_principal", "says how an injury came about; put the injury or condition first"
    if code in rules.manifestations or (rules.manifestation_title and rules.manifestation_title.search(title)):
        yield "manifestation_principal", "is a manifestation of another disease; put that disease first"
    if code in rules.unacceptable_principal:
        yield "unacceptable_principal", "is not accepted as the reason for an admission"


def _not_checked(rules: RuleSet, age: int | None, sex: str | None) -> Iterator[str]:
    if age is None:
        yield "Age conflicts are not checked: the age is unknown."
    if sex not in ("F", "M"):
        yield "Sex conflicts are not checked: the sex is unknown."
    yield from rules.gaps
