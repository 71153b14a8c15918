"""Exports for programs: JSON Lines, and a FHIR R4 Bundle."""

import base64
import json
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from coding_app.formats.exporting.exported import ExportedChart, ExportedCode
from coding_app.formats.messages import OWN_IDENTIFIERS
from coding_app.terminology.systems import SCHEMES

JSON_LINES_VERSION = 1
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "hslda-coder")
Resource = dict[str, Any]


def chart_json(chart: ExportedChart) -> dict[str, Any]:
    line = {
        "version": JSON_LINES_VERSION,
        "id": chart.id,
        "patient_id": chart.stay.patient_id,
        "age": chart.stay.age,
        "sex": chart.stay.sex,
        "discharge_date": chart.stay.discharge_date and chart.stay.discharge_date.isoformat(),
        "state": chart.state,
        "finished_at": chart.finished_at and chart.finished_at.isoformat(timespec="seconds"),
        "synthetic": chart.is_synthetic,
        "code_system": chart.code_system,
        "codes": [code.code for code in chart.final_codes],
        "decisions": [
            asdict(code) | {"evidence": [{"start": start, "end": end} for start, end in code.evidence]}
            for code in chart.codes
        ],
    }
    return line if chart.text is None else line | {"text": chart.text}


def write_json_lines(charts: Iterable[ExportedChart], with_text: bool) -> Iterator[bytes]:
    return (json.dumps(chart_json(chart)).encode() + b"\n" for chart in charts)


def write_fhir(charts: Iterable[ExportedChart], with_text: bool) -> Iterator[bytes]:
    yield b'{"resourceType": "Bundle", "type": "collection"'
    separator, patients = b', "entry": [\n', set()
    for chart in charts:
        for resource in _resources(chart):
            if resource["resourceType"] == "Patient":
                if resource["id"] in patients:
                    continue
                patients.add(resource["id"])
            yield separator + json.dumps({"fullUrl": f"urn:uuid:{resource['id']}", "resource": resource}).encode()
            separator = b",\n"
    yield b"\n]}\n" if patients else b"}\n"  # FHIR allows no empty list.


def _id(*names: str) -> str:
    """The same in every export, so that a receiver can update. Users' own ids may not be valid in FHIR."""
    return str(uuid.uuid5(_NAMESPACE, json.dumps(names)))


def _link(resource: Resource) -> Resource:
    return {"reference": f"urn:uuid:{resource['id']}"}


def _concept(system: str, code: str, display: str = "") -> Resource:
    return {"coding": [{"system": system, "code": code} | ({"display": display} if display else {})]}


def _identifier(kind: str, value: str) -> list[Resource]:
    return [{"system": OWN_IDENTIFIERS + kind, "value": value}]


def _resources(chart: ExportedChart) -> list[Resource]:
    patient: Resource = {"resourceType": "Patient", "id": _id("patient of chart", chart.id)}
    if chart.stay.patient_id:
        patient |= {
            "id": _id("patient", chart.stay.patient_id),
            "identifier": _identifier("patient", chart.stay.patient_id),
        }
    else:  # A Condition must have a subject, so one stands in for the unknown patient.
        patient["identifier"] = [{"system": OWN_IDENTIFIERS + "patient"}]
    patient["gender"] = {"F": "female", "M": "male"}.get(chart.stay.sex or "", "unknown")
    encounter: Resource = {
        "resourceType": "Encounter",
        "id": _id("encounter", chart.id),
        "identifier": _identifier("chart", chart.id),
        "status": "finished",
        "class": {"system": _HL7 + "v3-ActCode", "code": "IMP"},
        "subject": _link(patient),
    }
    if chart.stay.discharge_date:
        encounter["period"] = {"end": chart.stay.discharge_date.isoformat()}
    conditions = [_condition(chart, code, patient, encounter) for code in chart.final_codes]
    if conditions:
        encounter["diagnosis"] = [{"condition": _link(item), "rank": rank} for rank, item in enumerate(conditions, 1)]
    resources = [patient, encounter, *conditions]
    if chart.text is not None:
        note = {"contentType": "text/plain; charset=utf-8", "data": base64.b64encode(chart.text.encode()).decode()}
        resources.append(
            {
                "resourceType": "DocumentReference",
                "id": _id("note", chart.id),
                "status": "current",
                "type": _concept("http://loinc.org", "18842-5", "Discharge summary"),
                "subject": _link(patient),
                "content": [{"attachment": note}],
                "context": {"encounter": [_link(encounter)]},
            }
        )
    for resource in resources if chart.is_synthetic else []:
        resource["meta"] = {"security": [{"system": _HL7 + "v3-ActReason", "code": "HTEST"}]}
    return resources


def _condition(chart: ExportedChart, code: ExportedCode, patient: Resource, encounter: Resource) -> Resource:
    status = "confirmed" if chart.finished_at or chart.state == "history" else "provisional"
    return {
        "resourceType": "Condition",
        "id": _id("condition", chart.id, code.code),
        "verificationStatus": _concept(_HL7 + "condition-ver-status", status),
        "category": [_concept(_HL7 + "condition-category", "encounter-diagnosis")],
        "code": _concept(SCHEMES[chart.code_system].uris[0], code.code, code.title),
        "subject": _link(patient),
        "encounter": _link(encounter),
    }
