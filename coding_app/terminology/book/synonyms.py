"""The ways in which a code's condition is written."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from coding_app.terminology.systems.loading import load_code_system
from coding_app.terminology.systems.sources import CODE_SET_SOURCES, entries, equivalences
from coding_app.terminology.tree import CUSTOM, CodeSystem

WORDING_SOURCES = CODE_SET_SOURCES.plus(
    "coding_app/terminology/book/synonyms.py", "coding_app/terminology/book/data/*.txt"
)


class Source(IntEnum):
    """Where a wording comes from, the most trusted first."""

    EVERYDAY = 0  # This project's list of hospital terms.
    TITLE = 1
    INCLUSION = 2  # An ICD-10-CM inclusion term of this code, or of its closest equivalent.
    EQUIVALENT = 3  # The title of a code in the other system whose closest equivalent this is.
    INHERITED = 4  # A broader code's wording, given to the child that is coded when no more is said.
    RELATED = 5  # From a code in the other system that maps here, but more closely to another code.


class Wording(NamedTuple):
    code: str
    text: str
    source: Source


def wordings(system: CodeSystem) -> dict[str, list[str]]:
    """Each assignable code's title, everyday terms and synonyms, with the title first."""
    by_code = {code: [system.title(code)] for code in system.codes if system.is_assignable(code)}
    for code, text, source in sourced_wordings(system):
        if source not in (Source.INHERITED, Source.RELATED) and text not in by_code[code]:
            by_code[code].append(text)
    return by_code


def sourced_wordings(system: CodeSystem) -> Iterator[Wording]:
    """Every wording of every assignable code, with its source."""
    found = [Wording(code, system.title(code), Source.TITLE) for code in system.codes if system.is_assignable(code)]
    if system.name == CUSTOM:
        yield from found
        return
    found += everyday_wordings(system.name)
    if system.name == "icd10cm":
        found += (Wording(row.code, term, Source.INCLUSION) for row in entries("icd10cm") for term in row.inclusions)
    found += _carried_over(system.name)
    for wording in found:
        # A model keeps the tree that it was trained on, which may be older than the installed one.
        if system.is_assignable(wording.code):
            yield wording
            if child := default_leaf(system, wording.code):
                is_extension = system.title(child).startswith(system.title(wording.code)) and len(child) == 8
                keeps_source = is_extension or wording.source == Source.EVERYDAY
                yield Wording(child, wording.text, wording.source if keeps_source else Source.INHERITED)


def everyday_wordings(system_name: str) -> Iterator[Wording]:
    for icd9, icd10, terms in data_rows("everyday_terms.txt"):
        code = icd9 if system_name == "icd9cm" else icd10
        if code != "-":
            yield from (Wording(code, term.strip(), Source.EVERYDAY) for term in terms.split(";"))


def data_rows(name: str) -> list[list[str]]:
    """The rows of one of this package's word lists."""
    lines = (files(__package__) / "data" / name).read_text("utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines if line.strip() and not line.startswith("#")]


def default_leaf(system: CodeSystem, code: str) -> str | None:
    """The billable code beneath a broader one that is used when the note says no more, if there is one."""
    start = code
    while children := system.children(code):
        if len(children[0]) == 8 and children[0].endswith("A"):
            return children[0]  # The initial encounter, in ICD-10-CM.
        best = max(children, key=lambda child: (_vagueness(system, child), child.endswith("9"), child))
        if _vagueness(system, best) <= max(0, _vagueness(system, code) - 1) and len(children) > 1:
            return None
        code = best
    return code if code != start else None


def _vagueness(system: CodeSystem, code: str) -> float:
    title = system.title(code).lower()
    plain = title.count("without") + title.count("uncomplicated") + title.count("not stated")
    return title.count("unspecified") + 0.5 * plain + 0.1 * title.endswith("unspecified") - title.count(" with ")


def _carried_over(system_name: str) -> Iterator[Wording]:
    """The other system's titles and inclusion terms, through the general equivalence mappings."""
    other_name = "icd10cm" if system_name == "icd9cm" else "icd9cm"
    system, other = load_code_system(system_name), load_code_system(other_name)
    inclusions = {row.code: list(row.inclusions) for row in entries(other_name)}
    for code in other.codes:
        if other.is_assignable(code) and (leaf := default_leaf(other, code)):
            inclusions[leaf] += inclusions[code]
    forward, backward = equivalences(other_name), equivalences(system_name)
    for code, targets in forward.items():
        is_later_encounter = other_name == "icd10cm" and len(code) == 8 and code[-1].isalpha() and code[-1] != "A"
        if code not in other or is_later_encounter:
            continue
        title = other.title(code).partition(", initial encounter")[0]
        closest = (
            targets[0][0]
            if len(targets) == 1
            else max(
                (target for target, _ in targets),
                key=lambda target: (
                    (target[0] in "VE" if system_name == "icd9cm" else target[0] in "VWXYZ")
                    == (code[0] in "VWXYZ" if system_name == "icd9cm" else code[0] in "VE"),
                    any(back == code for back, _ in backward.get(target, ())),
                    _overlap(title, system.title(target)),
                    _vagueness(system, target),
                ),
            )
        )
        for target, is_combination in targets:
            is_close = target == closest or is_combination
            yield Wording(target, title, Source.EQUIVALENT if is_close else Source.RELATED)
            for term in inclusions[code]:
                yield Wording(target, term, Source.INCLUSION if is_close else Source.RELATED)


def _overlap(first: str, second: str) -> float:
    return len(_words(first) & _words(second)) / len(_words(first) | _words(second))


@cache
def _words(title: str) -> frozenset[str]:
    return frozenset(title.lower().replace(",", " ").split())
