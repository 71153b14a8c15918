"""A C-CDA document: its narrative under its section titles, or its embedded file."""

from xml.etree.ElementTree import Element

from coding_app.common.errors import FormatError
from coding_app.encounter import Stay
from coding_app.formats.documents import attachment_text, element_text, from_base64
from coding_app.formats.files import ReaderContext
from coding_app.formats.records import Part, Place
from coding_app.terminology.systems import system_named

_PROCEDURE_SYSTEMS = {"2.16.840.1.113883.6.104", "2.16.840.1.113883.6.4"}
_DISCHARGE_DIAGNOSIS_SECTIONS = {"11535-2", "78375-3"}  # LOINC
_PATIENT = "recordTarget/patientRole"
_ENCOUNTER = "componentOf/encompassingEncounter"


def ccda_part(place: Place, root: Element, context: ReaderContext) -> Part:
    def attribute(path: str, name: str) -> str:
        element = root.find(path)
        return "" if element is None else element.get(name, "").strip()

    sex = attribute(f"{_PATIENT}/patient/administrativeGenderCode", "code").upper()
    part = Part(
        place,
        text=ccda_text(root, place, context),
        encounter=attribute(f"{_ENCOUNTER}/id", "extension"),
        stay=Stay(patient_id=attribute(f"{_PATIENT}/id", "extension"), sex=sex if sex in ("F", "M") else None),
        dates={
            "birth_date": attribute(f"{_PATIENT}/patient/birthTime", "value"),
            "discharge_date": attribute(f"{_ENCOUNTER}/effectiveTime/high", "value"),
            "written_date": attribute("effectiveTime", "value"),
        },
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
                    system = system_named(value.get("codeSystem", ""))
                    if system and value.get("code") and observation.get("negationInd") != "true":
                        coded[value.attrib["code"]] = system
    return coded


def ccda_text(root: Element, place: Place, context: ReaderContext) -> str:
    body = root.find("component/nonXMLBody/text")
    if body is not None:
        return _embedded_text(body, place, context)
    sections = []
    for section in root.iter("section"):
        title = " ".join(section.findtext("title", "").split()).rstrip(":")
        narrative = "\n".join(element_text(text) for text in section.findall("text"))
        if narrative or section.find("component/section") is not None:
            sections.append(f"{title}:\n{narrative}".strip() if title else narrative)
    if not any(sections):
        raise FormatError("This C-CDA document holds no narrative text.")
    return "\n\n".join(sections)


def _embedded_text(body: Element, place: Place, context: ReaderContext) -> str:
    content = "".join(body.itertext())
    if not content.strip():
        raise FormatError("This C-CDA document holds only a link to its note. Links are never followed: send the note.")
    if body.get("compression"):
        raise FormatError("The file inside this C-CDA document is compressed. Export it without compression.")
    if body.get("representation") == "B64":
        return attachment_text(from_base64(content), body.get("mediaType", ""), place, context)
    return attachment_text(content.encode(), body.get("mediaType", ""), place, context)
