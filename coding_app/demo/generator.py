"""Any number of synthetic coded charts, put together from templates. No Django.

They are far easier than real notes: use them to try and to test the product, never to judge its accuracy.
"""

from dataclasses import dataclass
from functools import cache
from random import Random

from coding_app.demo.summaries import read_data
from coding_app.encounter import Case
from coding_app.terminology import load_code_system
from coding_app.terminology.claims import conflicts_with_patient

_READMISSION_SHARE = 0.2
_NEGATIONS = ("There was no evidence of {}.", "The work-up was negative for {}.", "We ruled out {}.")
_RELATIVES = ("A cousin has {}.", "An uncle had {}.", "Noncontributory.")
_DESTINATIONS = ("home", "home with a visiting nurse", "to a rehabilitation facility")
_HEADINGS = (
    ("HISTORY OF PRESENT ILLNESS", "PAST MEDICAL HISTORY", "FAMILY HISTORY", "HOSPITAL COURSE", "DISCHARGE DIAGNOSES"),
    ("HPI", "PMH", "Family History", "Brief Hospital Course", "Final Diagnoses"),
)


@dataclass(frozen=True)
class _Condition:
    code: str
    names: tuple[str, ...]
    remarks: tuple[str, ...]
    companions: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Patient:
    id: str
    age: int
    sex: str
    chronic: list[_Condition]


def generate_charts(count: int = 300, *, seed: int = 0, mistake_rate: float = 0.0) -> list[Case]:
    """ICD-9-CM charts with age, sex and patient id; some patients have several.

    The same seed gives the same charts, and a longer run starts with the shorter one. `mistake_rate` is the share
    of charts in which one secondary code is left out or one wrong code is added.
    """
    random = Random(seed)
    patients: list[_Patient] = []
    charts = []
    for number in range(1, count + 1):
        if patients and random.random() < _READMISSION_SHARE:
            patient = random.choice(patients)
        else:
            patient = _new_patient(random, f"synthetic-patient-{seed}-{len(patients) + 1:05}")
            patients.append(patient)
        text, codes = _admission(random, patient)
        codes = _miscoded(Random(random.random()), codes, mistake_rate)
        name = f"synthetic-{seed}-{number:05}"
        charts.append(Case.of(name, text, codes, patient_id=patient.id, age=patient.age, sex=patient.sex))
    return charts


@cache
def _conditions(group: str) -> list[_Condition]:
    conditions = []
    for row in read_data("conditions.toml")[group]:
        code, names, remarks, *companions = row.split(" | ")
        conditions.append(
            _Condition(code, tuple(names.split("; ")), tuple(remarks.split("; ")), tuple("".join(companions).split()))
        )
    return conditions


def _draw(random: Random, group: str, count: int) -> list[_Condition]:
    """Up to `count` different conditions. A few are common and most are rare, as in a hospital."""
    conditions = _conditions(group)
    weights = [1 / (rank + 3) for rank in range(len(conditions))]
    return list(dict.fromkeys(random.choices(conditions, weights, k=count)))


def _new_patient(random: Random, patient_id: str) -> _Patient:
    age, sex = int(random.triangular(25, 95, 72)), random.choice("FM")
    system = load_code_system("icd9cm")
    drawn = _draw(random, "chronic", random.randint(1, 2 + age // 20))
    possible = [each for each in drawn if not conflicts_with_patient(system, each.code, age=age, sex=sex)]
    return _Patient(patient_id, age, sex, possible)


def _admission(random: Random, patient: _Patient) -> tuple[str, list[str]]:
    (principal,) = _draw(random, "admissions", 1)

    def companions(group: str) -> list[_Condition]:
        return [each for each in _conditions(group) if each.code in principal.companions and random.random() < 0.4]

    chronic = list(dict.fromkeys(patient.chronic + companions("chronic")))
    acute = list(dict.fromkeys(_draw(random, "complications", random.randint(0, 2)) + companions("complications")))
    present = [principal, *acute, *chronic]
    return _note(random, patient, principal, acute, chronic), [condition.code for condition in present]


def _note(
    random: Random, patient: _Patient, principal: _Condition, acute: list[_Condition], chronic: list[_Condition]
) -> str:
    def name(condition: _Condition) -> str:
        return random.choice(condition.names)

    def capital(text: str) -> str:
        return text[0].upper() + text[1:]

    presentation, findings, treatment = principal.remarks
    excluded, feared = random.sample([each for each in _conditions("admissions") if each != principal], 2)
    inherited = random.choice([each for each in _conditions("chronic")[:12] if each not in chronic])
    person = "woman" if patient.sex == "F" else "man"
    history = (
        f"This {patient.age}-year-old {person} presented with {presentation}, starting {random.randint(2, 72)} hours "
        f"before admission. Pulse was {random.randint(62, 124)} and blood pressure "
        f"{random.randint(104, 168)}/{random.randint(58, 92)}."
    )
    course = [
        f"The patient was admitted with {name(principal)}. {findings}. {treatment}. "
        + random.choice(_NEGATIONS).format(name(excluded)),
        *(f"{capital(name(each))}: {random.choice(each.remarks)}." for each in acute),
        *(f"{capital(name(each))}: {random.choice(each.remarks)}." for each in chronic if random.random() < 0.7),
    ]
    # Physicians leave conditions off the final list, which is why coders read the whole note.
    listed = [principal, *(each for each in acute + chronic if random.random() < 0.6)]
    sections = (
        history,
        capital(", ".join(map(name, chronic)) or "none") + ".",
        random.choice(_RELATIVES).format(name(inherited)),
        "\n".join(course),
        "\n".join(f"{number}. {capital(name(each))}" for number, each in enumerate(listed, 1)),
    )
    instructions = (
        f"Discharged {random.choice(_DESTINATIONS)} after {random.randint(2, 9)} days. Follow up in "
        f"{random.randint(2, 6)} weeks. Return if you develop {feared.remarks[0]}."
    )
    headed = [*zip(random.choice(_HEADINGS), sections, strict=True), ("Discharge Instructions", instructions)]
    return "\n\n".join(["SYNTHETIC DISCHARGE SUMMARY", *(f"{heading}:\n{body}" for heading, body in headed)]) + "\n"


def _miscoded(random: Random, codes: list[str], rate: float) -> list[str]:
    if random.random() >= rate:
        return codes
    if len(codes) > 1 and random.random() < 0.5:
        left_out = random.choice(codes[1:])
        return [code for code in codes if code != left_out]
    return [*codes, random.choice([each.code for each in _conditions("complications") if each.code not in codes])]
