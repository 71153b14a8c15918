"""All that differs from one code system to another. Each has a subclass in `systems`, named in its table."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from coding_app.terminology.code_ranges import CodeRanges


class Entry(NamedTuple):
    """One node of a code system's tree, as its publisher gives it."""

    code: str
    parent: str
    title: str
    inclusions: list[str]


class Combination(NamedTuple):
    """With `condition`, a code that starts with one of `partners` calls for `code`, in place of the condition's own."""

    condition: str
    partners: tuple[str, ...]
    code: str


@dataclass(frozen=True)
class AgeLimit:
    """Codes for patients of `youngest` to `oldest` years, both included."""

    patients: str
    youngest: int
    oldest: int
    codes: CodeRanges


@dataclass(frozen=True)
class RuleSet:
    female_only: CodeRanges
    male_only: CodeRanges
    age_limits: tuple[AgeLimit, ...]
    external_causes: CodeRanges
    unacceptable_principal: CodeRanges
    manifestations: CodeRanges
    manifestation_title: re.Pattern[str] | None = None
    gaps: tuple[str, ...] = ()


class Scheme:
    """The defaults are those of a tree with no rules."""

    name: str  # As stored with each chart and model.
    label: str
    family = ""  # What a coder would call one of its codes, less the word "code".
    uris: tuple[str, ...] = ()  # By which FHIR names it. Exports use the first.
    oids: tuple[str, ...] = ()  # By which HL7 and C-CDA name it.
    has_free_labels = False  # Whether a code may be any text, and so cannot be picked out of a line.
    has_numeric_codes = False  # Whether a spreadsheet would take its codes for numbers.

    # The system whose wording is borrowed, and the file that maps these codes to it.
    counterpart = ""
    mapping_file = ""

    # For each intent, the columns of the table of drugs that give its codes.
    drug_columns: dict[str, tuple[int, ...]] = {}
    default_intent = "ACCIDENT"

    edits: RuleSet | None = None
    poa_exempt = CodeRanges()  # Codes that cannot arise during a stay.
    presumes_with = False  # Whether two conditions that a title joins by "with" are taken to be related.
    hypertensive_codes: tuple[str, ...] = ()
    symptom_chapter = ""
    status_chapter = ""
    catch_alls: tuple[str, ...] = ()  # Pain, injury, infection, tumour: a note nearly always says where, or what kind.
    combinations: tuple[Combination, ...] = ()  # The first that applies is taken.

    def entries(self) -> Iterator[Entry]:
        """Every node, parents first."""
        return iter(())

    def tabular_file(self) -> Path | None:
        """The Tabular list, if it comes with the code set."""
        return None

    def chronic_codes(self) -> frozenset[str]:
        """The conditions that last, by AHRQ's Chronic Condition Indicator."""
        return frozenset()

    def spell(self, raw: str) -> str:
        """The code as this system writes it, whether or not it is in the set."""
        return raw.strip()

    def is_assignable(self, code: str) -> bool:
        return True

    def is_supplementary(self, code: str) -> bool:
        """Whether it is a status or an external cause, and not a disease."""
        return False

    def extension(self, code: str) -> str:
        """The last character, if that only tells which encounter or fetus the code is for."""
        return ""

    def diabetes_code(self, code: str, is_type_one: bool, is_uncontrolled: bool) -> str:
        """The code for the same complication in this kind of diabetes."""
        return code

    def is_procedure(self, raw: str, codes: Container[str]) -> bool:
        """Whether something written among the diagnoses is plainly a procedure."""
        return False

    def objections(self, written: Sequence[str], codes: Container[str]) -> dict[str, str]:
        """Those of one chart's entries that would be misread if they were kept, each with the reason."""
        return {}


class DottedScheme(Scheme):
    """A revision of the ICD's diagnoses: a category, a dot and more characters. Ranges name chapters and sections."""

    def category_length(self, code: str) -> int:
        return 3

    def spell(self, raw: str) -> str:
        """A dot already there stays: 96.04 is not 960.4."""
        code = raw.strip().upper().removesuffix(".")
        head = self.category_length(code)
        if "." in code or "-" in code or len(code) <= head:
            return code
        return f"{code[:head]}.{code[head:]}"

    def is_assignable(self, code: str) -> bool:
        return "-" not in code
