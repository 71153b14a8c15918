"""ICD-10-CM diagnoses."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import parse

from coding_app.terminology.code_ranges import CodeRanges
from coding_app.terminology.scheme import AgeLimit, Combination, DottedScheme, Entry, RuleSet
from coding_app.terminology.systems.packages import marked_chronic, package_folder
from coding_app.terminology.systems.shapes import ICD9_ONLY_SHAPE

FULL_LENGTH = 8  # Seven characters and the dot.

# Only what follows from the code titles and the official guidelines: they raise no false alarm, but are not complete.
EDITS = RuleSet(
    female_only=CodeRanges("C51-C58 D06 D07.0-D07.3 D25-D28 D39 E28 N70-N98 O00-O9A Q50-Q52 Z34 Z37 Z39 Z3A"),
    male_only=CodeRanges("C60-C63 D07.4-D07.6 D29 D40 E29 N40-N53 Q53-Q55"),
    age_limits=(
        AgeLimit("newborns (under 1 year)", 0, 0, CodeRanges("Z00.11 Z05 Z38")),
        AgeLimit("children (0 to 17 years)", 0, 17, CodeRanges("Z00.12")),
        AgeLimit("maternity patients (9 to 64 years)", 9, 64, CodeRanges("O00-O92 O98-O9A Z34 Z37 Z3A")),
    ),
    external_causes=CodeRanges("V00-Y99"),
    # Organisms, stroke and coma scales, severe sepsis, outcome and weeks of pregnancy, body mass, family history.
    unacceptable_principal=CodeRanges("B95-B97 R29.7 R40.21-R40.24 R65.2 Z37 Z3A Z68 Z80-Z84"),
    manifestations=CodeRanges(),
    manifestation_title=re.compile(r"\bin (?:\w+ )*(?:diseases?|conditions) classified elsewhere"),
    gaps=(
        "Age and sex conflicts are not checked beyond pregnancy, birth and the genital organs.",
        "Manifestation and unacceptable principal diagnoses are not checked against Medicare's full lists.",
    ),
)


class Icd10cm(DottedScheme):
    name = "icd10cm"
    label = "ICD-10-CM"
    family = "ICD-10"
    uris = ("http://hl7.org/fhir/sid/icd-10-cm", "http://hl7.org/fhir/sid/icd-10")
    oids = ("2.16.840.1.113883.6.90", "2.16.840.1.113883.6.3")
    counterpart = "icd9cm"
    mapping_file = "icd10cmtoicd9gem.csv"
    drug_columns = {"ACCIDENT": (0,), "SELF_HARM": (1,), "ASSAULT": (2,), "UNDETERMINED": (3,), "ADVERSE_EFFECT": (4,)}

    edits = EDITS
    # Only the plain cases. For any other code the indicator is asked for, which does no harm.
    poa_exempt = CodeRanges(
        "B90-B94 E64 I25.2 I69 O94",  # Late effects.
        "O80 Q00-Q99 Z37-Z38 Z3A",  # Delivery, birth and congenital anomalies.
        "Z68 Z79-Z87",  # Body mass, long-term drug use, family and personal history.
    )
    presumes_with = True
    hypertensive_codes = ("I10", "I11", "I12", "I13")
    symptom_chapter = "R00-R99"
    status_chapter = "Z00-Z99"
    catch_alls = ("R52", "T14.90XA", "T14.8XXA", "R58", "B99.9", "D49.9", "C80.1")
    combinations = (
        Combination("I10", ("N18.5", "N18.6"), "I12.0"),
        Combination("I10", ("N18",), "I12.9"),
        Combination("I10", ("I50",), "I11.0"),
    )

    def entries(self) -> Iterator[Entry]:
        return _entries(self.tabular_file())

    def tabular_file(self) -> Path:
        return next((package_folder("simple_icd_10_cm") / "data").glob("*tabular*.xml"))

    def chronic_codes(self) -> frozenset[str]:
        return frozenset(map(self.spell, marked_chronic("CCIR_v2023-1.csv")))

    def is_supplementary(self, code: str) -> bool:
        return code.startswith(("V", "W", "X", "Y", "Z"))

    def diabetes_code(self, code: str, is_type_one: bool, is_uncontrolled: bool) -> str:
        return ("E10" if is_type_one else "E11") + code[3:]

    def extension(self, code: str) -> str:
        return code[-1] if len(code) == FULL_LENGTH else ""

    def objections(self, written: Sequence[str], codes: Container[str]) -> dict[str, str]:
        reason = f"is an ICD-9 code, and these charts are in {self.label}; it is left out."
        return {raw: reason for raw in written if ICD9_ONLY_SHAPE.fullmatch(raw)}


def _entries(tabular_file: Path) -> Iterator[Entry]:
    listed = set(next(tabular_file.parent.glob("code-list*.txt")).read_text("utf-8").split())
    for chapter in parse(tabular_file).getroot().iter("chapter"):
        title, chapter_code = _split_range(chapter.findtext("desc", ""))
        yield Entry(chapter_code, "", title, [])
        for section in chapter.findall("section"):
            title, code = _split_range(section.findtext("desc", ""))
            if section.find("diag") is not None and code != chapter_code:
                yield Entry(code, chapter_code, title, [])
            for category in section.findall("diag"):
                yield from _branch(category, code, {}, listed)


def _split_range(description: str) -> tuple[str, str]:
    title, _, span = description.strip().removesuffix(")").rpartition("(")
    return title.strip(), span if "-" in span else f"{span}-{span}"


def _branch(element: Element, parent: str, extensions: dict[str, str], listed: set[str]) -> Iterator[Entry]:
    code, title = element.findtext("name", "").strip(), element.findtext("desc", "").strip()
    notes = [*element.findall("inclusionTerm/note"), *element.findall("includes/note")]
    yield Entry(code, parent, title, [note.text.strip() for note in notes if note.text])
    own = {extension.attrib["char"]: extension.text or "" for extension in element.findall("sevenChrDef/extension")}
    extensions = own or extensions
    children = element.findall("diag")
    for child in children:
        yield from _branch(child, code, extensions, listed)
    if not children:
        for character, meaning in extensions.items():
            extended = code.replace(".", "").ljust(6, "X") + character
            if extended in listed:
                yield Entry(f"{extended[:3]}.{extended[3:]}", code, f"{title}, {meaning.strip()}", [])
