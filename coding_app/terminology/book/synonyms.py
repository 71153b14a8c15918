"""The ways in which a code's condition is written."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache, partial
from typing import NamedTuple

from coding_app.common.caching import cached_json
from coding_app.common.word_lists import read_rows
from coding_app.terminology.book.books import load_index
from coding_app.terminology.book.library import book_digest
from coding_app.terminology.book.walking import Lead, index_leads
from coding_app.terminology.book.words import vagueness
from coding_app.terminology.systems import CODE_SET_SOURCES, CODE_SYSTEMS, entries, equivalences, load_code_system
from coding_app.terminology.tree import CodeSystem

WORDING_SOURCES = CODE_SET_SOURCES.plus(
    "coding_app/common/word_lists.py", "coding_app/terminology/book/*.py", "coding_app/terminology/book/data/*.txt"
)
EVERYDAY_COLUMNS = ("icd9cm", "icd10cm")  # Of everyday_terms.txt, before the terms.
INITIAL_ENCOUNTER = "A"


class Source(IntEnum):
    """Where a wording comes from. Saved models hold these numbers, so a new source takes a new one."""

    EVERYDAY = 0  # This project's list of hospital terms.
    TITLE = 1
    INCLUSION = 2  # An ICD-10-CM inclusion term of this code, or of its closest equivalent.
    EQUIVALENT = 3  # The title of a code in the other system whose closest equivalent this is.
    INHERITED = 4  # A broader code's wording, given to the child that is coded when no more is said.
    RELATED = 5  # From a code in the other system that maps here, but more closely to another code.
    INDEX = 6  # An entry of the Alphabetic Index, or of its neoplasm table.
    REFERRED = 7  # An entry that says "see" another.


# What is taken off the trust in a wording from each source.
SOURCE_DOUBT = {
    Source.EVERYDAY: 0.0,
    Source.TITLE: 0.03,
    Source.INDEX: 0.05,
    Source.INCLUSION: 0.06,
    Source.REFERRED: 0.08,
    Source.EQUIVALENT: 0.09,
    Source.INHERITED: 0.12,
    Source.RELATED: 0.15,
}


class Wording(NamedTuple):
    code: str
    text: str
    source: Source


def sourced_wordings(system: CodeSystem) -> Iterator[Wording]:
    """Every wording of every assignable code, with its source."""
    found = [Wording(code, system.title(code), Source.TITLE) for code in system.codes if system.is_assignable(code)]
    if system.name not in CODE_SYSTEMS:
        yield from found
        return
    found += everyday_wordings(system.name)
    found += (Wording(row.code, term, Source.INCLUSION) for row in entries(system.name) for term in row.inclusions)
    if system.scheme.counterpart:
        found += _carried_over(load_code_system(system.name))
    for wording in found:
        # A model keeps the tree that it was trained on, which may be older than the installed one.
        if not system.is_assignable(wording.code):
            continue
        yield wording
        if child := default_leaf(system, wording.code):
            repeats_title = system.title(child).startswith(system.title(wording.code))
            is_extension = repeats_title and system.scheme.extension(child)
            keeps_source = is_extension or wording.source == Source.EVERYDAY
            yield Wording(child, wording.text, wording.source if keeps_source else Source.INHERITED)
    for lead in billable_leads(system):
        yield Wording(lead.code, lead.text, Source.REFERRED if lead.is_referred else Source.INDEX)


def billable_leads(system: CodeSystem) -> list[Lead]:
    """The installed Index's leads. One that stops short, or names a code since split, goes on to a child."""
    if not (digest := book_digest(system.name)):
        return []

    def derive() -> list[Lead]:
        leaf = cache(partial(plainest_leaf, system))
        return [lead._replace(code=leaf(lead.code)) for lead in index_leads(system, load_index(system.name))]

    return [
        Lead(*row) for row in cached_json(f"{system.name}-{system.digest}{digest}-leads.json", WORDING_SOURCES, derive)
    ]


def plainest_leaf(system: CodeSystem, code: str) -> str:
    """The code itself if it is billable, or else the one beneath it that asks least of a note."""
    while children := system.children(code):
        if system.scheme.extension(children[0]) == INITIAL_ENCOUNTER:
            return children[0]
        code = max(children, key=lambda child: (vagueness(system, child), child.endswith("9"), child.endswith("0")))
    return code


def everyday_wordings(system_name: str) -> Iterator[Wording]:
    for *codes, terms in data_rows("everyday_terms.txt"):
        code = dict(zip(EVERYDAY_COLUMNS, codes, strict=True)).get(system_name, "-")
        if code != "-":
            yield from (Wording(code, term.strip(), Source.EVERYDAY) for term in terms.split(";"))


def data_rows(name: str) -> list[list[str]]:
    """The rows of one of this package's word lists."""
    return read_rows(__package__, name)


def default_leaf(system: CodeSystem, code: str) -> str | None:
    """The billable code beneath a broader one that is used when the note says no more, if there is one."""
    start = code
    while children := system.children(code):
        if system.scheme.extension(children[0]) == INITIAL_ENCOUNTER:
            return children[0]
        best = max(children, key=lambda child: (vagueness(system, child), child.endswith("9"), child))
        if vagueness(system, best) <= max(0, vagueness(system, code) - 1) and len(children) > 1:
            return None
        code = best
    return code if code != start else None


def _carried_over(system: CodeSystem) -> Iterator[Wording]:
    """The counterpart's titles and inclusion terms, through the general equivalence mappings."""
    other = load_code_system(system.scheme.counterpart)
    inclusions = {row.code: list(row.inclusions) for row in entries(other.name)}
    for code in other.codes:
        if other.is_assignable(code) and (leaf := default_leaf(other, code)):
            inclusions[leaf] += inclusions[code]
    backward = equivalences(system.scheme)

    def closeness(code: str, title: str, target: str) -> tuple[bool, bool, float, float]:
        is_same_kind = system.scheme.is_supplementary(target) == other.scheme.is_supplementary(code)
        maps_back = any(back == code for back, _ in backward.get(target, ()))
        return is_same_kind, maps_back, _overlap(title, system.title(target)), vagueness(system, target)

    for code, targets in equivalences(other.scheme).items():
        extension = other.scheme.extension(code)
        is_later_encounter = extension.isalpha() and extension != INITIAL_ENCOUNTER
        if code not in other or is_later_encounter:
            continue
        title = other.title(code).partition(", initial encounter")[0]
        closest = max((target for target, _ in targets), key=partial(closeness, code, title))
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
