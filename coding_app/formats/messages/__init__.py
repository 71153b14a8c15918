"""Health-care interchange formats: HL7 v2, FHIR and C-CDA."""

from coding_app.formats.messages.fhir import OWN_IDENTIFIERS, fhir_parts
from coding_app.formats.messages.hl7v2 import Hl7
from coding_app.formats.messages.xml import Xml

__all__ = ["OWN_IDENTIFIERS", "Hl7", "Xml", "fhir_parts"]
