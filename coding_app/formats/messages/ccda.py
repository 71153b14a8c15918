"""A C-CDA document: its narrative under its section titles, or its embedded file."""

from xml.etree.ElementTree import Element

from coding_app.common.decoding import decode
from coding_app.formats.context import Context
from coding_app.formats.decoding import from_base64
from coding_app.formats.documents.markup import element_text, parse_xml
from coding_app.formats.documents.text import Warn, attachment_text
from coding_app.formats.records import FormatError, Level, Part, Place

_CODE_SYSTEMS = {
    "2.16.840.1.113883.6.2": "icd9cm",
    "2.16.840.1.113883.6.103": "icd9cm",
    "2.16.840.1.113883.6.3": "icd10cm",
    "2.16.840.1.113883.6.90": "icd10cm",
}
_PROCEDURE_SYSTEMS = {"2.16.840.1.113883.6.104", "2.16.840.1.113883.6.4"}
_DISCHARGE_DIAGNOSIS_SECTIONS = {"11535-2", "78375-3"}  # LOINC
_PATIENT = "recordTarget/patientRole"
_ENCOUNTER = "componentOf/encompassingEncounter"


def ccda_part(place: Place, root: Element, context: Context) -> Part:
    def attribute(path: str, name: str) -> str:
        element = root.find(path)
        return "" if element is None else element.get(name, "").strip()

    sex = attribute(f"{_PATIENT}/patient/administrativeGenderCode", "code").upper()
    part = Part(
        place,
        text=ccda_text(root, lambda message: context.report(place, Level.WARNING, message)),
        encounter=attribute(f"{_ENCOUNTER}/id", "extension"),
        patient_id=attribute(f"{_PATIENT}/id", "extension"),
        sex=sex if sex in ("F", "M") else None,
        birth_date=attribute(f"{_PATIENT}/patient/birthTime", "value"),
        discharge_date=attribute(f"{_ENCOUNTER}/effectiveTime/high", "value"),
        written_date=attribute("effectiveTime", "value"),
    )
    for code in dict.fromkeys(e.get("code") for e in root.iter() if e.get("codeSystem") in _PROCEDURE_SYSTEMS):
        context.accepts("procedure", code or "A code", place)
    coded = _discharge_diagnoses(root)
    context.add_codes(part, [code for code, system in coded.items() if context.accepts(system, code, place)])
    return part


def _discharge_diagnoses(root: Element) -> dict[str, str]:
    """Only these are the stay's own codes: problem lists and family history carry codes too."""
    coded = {}
    for section in root.iter("section"):
        if any(code.get("code") in _DISCHARGE_DIAGNOSIS_SECTIONS for code in section.findall("code")):
            for observation in section.iter("observation"):
                for value in observation.findall("value") + observation.findall("value/translation"):
                    system = _CODE_SYSTEMS.get(value.get("codeSystem", ""))
                    if system and value.get("code") and observation.get("negationInd") != "true":
                        coded[value.attrib["code"]] = system
    return coded


def ccda_text(root: Element, warn: Warn) -> str:
    body = root.find("component/nonXMLBody/text")
    if body is not None:
        return _embedded_text(body, warn)
    sections = []
    for section in root.iter("section"):
        title = " ".join(section.findtext("title", "").split()).rstrip(":")
        narrative = "\n".join(element_text(text) for text in section.findall("text"))
        if narrative or section.find("component/section") is not None:
            sections.append(f"{title}:\n{narrative}".strip() if title else narrative)
    if not any(sections):
        raise FormatError("This C-CDA document holds no narrative text.")
    return "\n\n".join(sections)


def _embedded_text(body: Element, warn: Warn) -> str:
    content = "".join(body.itertext())
    if not content.strip():
        raise FormatError("This C-CDA document holds only a link to its note. Links are never followed: send the note.")
    if body.get("compression"):
        raise FormatError("The file inside this C-CDA document is compressed. Export it without compression.")
    if body.get("representation") == "B64":
        return attachment_text(from_base64(content), body.get("mediaType", ""), warn)
    return attachment_text(content.encode(), body.get("mediaType", ""), warn)


def payload_text(data: bytes, media_type: str, warn: Warn) -> str:
    """The text of a file carried by a FHIR resource or an HL7 message, which may itself be a C-CDA document."""
    text = decode(data)
    if text.lstrip().startswith("<") and "ClinicalDocument" in text[:5000]:
        return ccda_text(parse_xml(text), warn)
    return attachment_text(data, media_type, warn)
