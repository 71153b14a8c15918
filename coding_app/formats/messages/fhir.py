"""FHIR resources: notes from DocumentReference and Composition, codes from Condition, facts from the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.encounter import Stay
from coding_app.formats import limits
from coding_app.formats.documents import from_base64, html_text
from coding_app.formats.files import ReaderContext
from coding_app.formats.messages.payloads import payload_text
from coding_app.formats.records import Change, Level, Part, Place
from coding_app.terminology.systems import system_named

OWN_IDENTIFIERS = "urn:hslda-coder:"  # Exports keep the ids of charts and patients under this.
_NOTES = ("DocumentReference", "Composition")
_CHANGES = {"appends": Change.ADDENDUM, "replaces": Change.REPLACEMENT}
Resource = dict[str, Any]


def _all(node: Any, path: str) -> list[Any]:
    """Every value at a dotted path. Any step may be one value or a list, so XML and JSON read alike."""
    found = [node]
    for step in path.split("."):
        children = [item.get(step) for item in found if isinstance(item, dict)]
        found = [item for child in children for item in (child if isinstance(child, list) else [child]) if item]
    return found


def _text(node: Any, path: str) -> str:
    return next((storable(value) for value in _all(node, path) if isinstance(value, str)), "")


def resource_from_xml(element: Element) -> Resource:
    return {**_from_xml(element), "resourceType": element.tag}


def _from_xml(element: Element) -> Any:
    if element.tag == "div":
        return tostring(element, encoding="unicode")
    if "value" in element.attrib:
        return element.get("value")
    if len(element) == 1 and element[0].tag[0].isupper():
        return resource_from_xml(element[0])
    node: Resource = {}
    for child in element:
        node.setdefault(child.tag, []).append(_from_xml(child))
    return node


class ResourceReader:
    """Reads one resource, or one Bundle. References are looked up inside it, and never fetched."""

    def __init__(self, place: Place, resource: Resource, context: ReaderContext) -> None:
        self._place, self._context = place, context
        self._by_reference: dict[str, Resource] = {}
        self._resources = list(self._unbundle(resource, 0))

    def _unbundle(self, resource: Resource, depth: int) -> Iterator[Resource]:
        limits.check_nesting(depth)
        kind = _text(resource, "resourceType")
        self._by_reference[f"{kind}/{_text(resource, 'id')}"] = resource
        if kind != "Bundle":
            yield resource
        for entry in _all(resource, "entry") if kind == "Bundle" else []:
            for inner in _all(entry, "resource"):
                if isinstance(inner, dict):
                    self._by_reference[_text(entry, "fullUrl") or "-"] = inner
                    yield from self._unbundle(inner, depth + 1)

    def parts(self) -> Iterator[Part]:
        notes = sum(_text(resource, "resourceType") in _NOTES for resource in self._resources)
        for number, resource in enumerate(self._resources, 1):
            kind = _text(resource, "resourceType")
            place = self._place._replace(position=f"entry {number}") if len(self._resources) > 1 else self._place
            if kind in _NOTES:
                try:
                    yield self._note(place, resource)
                except FormatError as error:
                    if notes == 1:
                        raise
                    self._context.report(place, Level.SKIPPED, str(error))
            elif kind == "Condition" and (part := self._condition(place, resource)):
                yield part
            elif kind == "Patient" and not notes:
                yield _about_patient(place, _text(resource, "id"), resource)

    def _resolve(self, owner: Resource, reference: str) -> Resource:
        if reference.startswith("#"):
            return next((item for item in _all(owner, "contained") if _text(item, "id") == reference[1:]), {})
        return self._by_reference.get(reference) or self._by_reference.get("/".join(_tail(reference)), {})

    def _target(self, owner: Resource, *paths: str) -> tuple[str, Resource]:
        """The id of what a reference points to, and the resource itself if it is here."""
        for link in (link for path in paths for link in _all(owner, path)):
            reference = _text(link, "reference")
            target = self._resolve(owner, reference)
            for identifier in _all(target, "identifier"):
                if _text(identifier, "system").startswith(OWN_IDENTIFIERS):
                    return _text(identifier, "value"), target
            if name := _text(target, "id") or _tail(reference)[-1] or _text(link, "identifier.value"):
                return name, target
        return "", {}

    def _part(self, place: Place, resource: Resource) -> Part:
        patient_id, patient = self._target(resource, "subject", "patient")
        encounter_id, encounter = self._target(resource, "encounter", "context.encounter", "context")
        ended = _text(encounter, "period.end") or _text(resource, "context.period.end")
        part = _about_patient(place, patient_id, patient)
        part.encounter = encounter_id
        part.dates["discharge_date"] = ended
        return part

    def _note(self, place: Place, resource: Resource) -> Part:
        if (status := _text(resource, "status")) in ("entered-in-error", "superseded"):
            raise FormatError(f"The document's status is {status}.")

        part = self._part(place, resource)
        is_composition = _text(resource, "resourceType") == "Composition"
        part.text = self._composition_text(resource) if is_composition else self._attached_text(place, resource)
        if _text(self._target(resource, "context.encounter")[1], "identifier.system").startswith(OWN_IDENTIFIERS):
            part.id = part.encounter
        part.document = _text(resource, "id")
        part.dates["written_date"] = _text(resource, "date")
        part.change = _CHANGES.get(_text(resource, "relatesTo.code"), Change.ORIGINAL)
        part.parent_document = self._target(resource, "relatesTo.target", "relatesTo.targetReference")[0]
        return part

    def _attached_text(self, place: Place, resource: Resource) -> str:
        """Several attachments are one document in several formats, so the first readable one serves."""
        refusal = FormatError("The DocumentReference holds no note.")
        attachments = _all(resource, "content.attachment")
        if any(_text(attachment, "url") for attachment in attachments):
            refusal = FormatError(
                "The DocumentReference holds only a link to its note. Links are never followed: send the note itself."
            )
        for attachment in attachments:
            source = attachment if _text(attachment, "data") else self._resolve(resource, _text(attachment, "url"))
            if data := _text(source, "data"):
                try:
                    return payload_text(from_base64(data), _text(source, "contentType"), place, self._context)
                except FormatError as error:
                    refusal = error
        raise refusal

    def _composition_text(self, resource: Resource) -> str:
        text = "\n\n".join(self._sections(resource, resource, 0)) or html_text(_text(resource, "text.div"))
        if not text:
            raise FormatError("The Composition holds no note: its sections have no narrative.")
        return text

    def _sections(self, owner: Resource, parent: Any, depth: int) -> Iterator[str]:
        limits.check_nesting(depth)
        for section in _all(parent, "section"):
            entries = [self._resolve(owner, _text(entry, "reference")) for entry in _all(section, "entry")]
            divs = [_text(section, "text.div")] if _text(section, "text.div") else _all({"e": entries}, "e.text.div")
            narrative = "\n".join(html_text(div) for div in divs if isinstance(div, str))
            inner = list(self._sections(owner, section, depth + 1))
            title = _text(section, "title").strip().rstrip(":")
            if narrative or inner:
                yield f"{title}:\n{narrative}".strip() if title else narrative
                yield from inner

    def _condition(self, place: Place, resource: Resource) -> Part | None:
        part = self._part(place, resource)
        status = _text(resource, "verificationStatus.coding.code") or _text(resource, "verificationStatus")
        if not part.encounter or status in ("refuted", "entered-in-error"):
            return None
        coded = {system_named(_text(item, "system")): _text(item, "code") for item in _all(resource, "code.coding")}
        system = self._context.system.name if self._context.system.name in coded else next(filter(None, coded), None)
        if system is None or not self._context.accepts(system, coded[system], place):
            return None
        self._context.add_codes(part, [coded[system]])
        return part


def _tail(reference: str) -> list[str]:
    return reference.partition("/_history")[0].split("/")[-2:]


def _about_patient(place: Place, patient_id: str, patient: Resource) -> Part:
    sex = {"female": "F", "male": "M"}.get(_text(patient, "gender"))
    return Part(place, stay=Stay(patient_id, sex=sex), dates={"birth_date": _text(patient, "birthDate")})


def fhir_parts(resources: Iterable[tuple[Place, Any]], context: ReaderContext) -> Iterator[Part]:
    unused: Counter[str] = Counter()
    served = False
    for place, resource in resources:
        try:
            if not isinstance(resource, dict):
                raise resource if isinstance(resource, FormatError) else FormatError("This is not a FHIR resource.")
            parts = list(ResourceReader(place, resource, context).parts())
        except FormatError as error:
            if place.row is None:
                raise
            context.report(place, Level.SKIPPED, str(error))
            continue
        yield from parts
        served = served or bool(parts)
        if not parts:
            unused[storable(str(resource.get("resourceType")))[:40]] += 1
    kinds = ", ".join(list(unused)[:10])
    if unused and not served:
        raise FormatError(f"This FHIR {kinds} holds no note. Send a DocumentReference or a Composition.")
    if unused:
        message = f"{unused.total():,} FHIR resources hold no note or diagnosis, and are left out: {kinds}."
        context.report(Place(place.file), Level.SUMMARY, message)
