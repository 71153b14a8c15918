"""Walking the Alphabetic Index: each entry as the words that a note would need, with its "see" references followed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from coding_app.terminology.book.contents import Index, IndexEntry, essential
from coding_app.terminology.tree import CodeSystem

SAME_ROOT = 4  # Letters. "Ulcer, ulcerated" are forms of one word, where "angioplasty, coronary" narrows it.
MOST_FORMS = 4
MOST_BORROWED = 40  # Subterms that an entry takes over from the one that it refers to.
MOST_HOPS = 3
SEE_THE_NOUN = ("condition",)  # Under an adjective or a site, it means to look up the illness itself.
# The columns of the neoplasm table that a note's own words can select.
BEHAVIOURS = ("malignant neoplasm", "secondary malignant neoplasm", "carcinoma in situ", "benign neoplasm")

_UNSAID = re.compile(r"\b(?:by (?:site|type)|site|traumatic$|NEC|NOS|meaning)\b")
# These subterms stand for whatever is not listed beside them, so no note has their words.
_RESIDUAL = re.compile(r"(?:other )?specified|other\b|conditions?\b|any\b", re.IGNORECASE)
_EPONYM = re.compile(r"([\w-]+'s?) (?:disease|syndrome)")  # It is often named by the person alone.
SHORTEST_EPONYM = 8
# Their codes come from the guidelines, and not from a term alone.
_LEFT_TO_RULES = ("Long-term", "Poisoning", "Neoplasm", "Outcome", "Body", "Weeks")

Key = tuple[str, ...]


class Lead(NamedTuple):
    """Words that lead to a code, and the way through the Index that they take."""

    code: str
    text: str
    path: str
    is_referred: bool
    manifestation: str = ""


def index_leads(system: CodeSystem, index: Index) -> Iterator[Lead]:
    for entries in (index.diseases, index.external_causes):
        walker = _Walker(entries)
        for entry in entries:
            if not entry.path[0].startswith(_LEFT_TO_RULES):
                yield from _leads(system, walker, entry)
    sites = _Walker(index.neoplasms)
    for entry in index.neoplasms:
        target = sites.follow(entry)
        for behaviour, code in zip(BEHAVIOURS, target.codes if target and entry.path[1:] else (), strict=False):
            if code in system:
                path = f"{printed(entry.path)}, {behaviour.replace(' neoplasm', '')}"
                yield from (Lead(code, text, path, False) for text in _texts((behaviour, *entry.path[1:])))


def printed(path: Sequence[str]) -> str:
    return ", ".join(filter(None, (_forms(term)[0] for term in path)))


def _leads(system: CodeSystem, walker: "_Walker", entry: IndexEntry) -> Iterator[Lead]:
    if entry.codes:
        reached = [(entry.path, printed(entry.path), entry)]
    else:
        reached = [
            ((*entry.path, *below), f"{printed(entry.path)}: see {printed(target.path)}", target)
            for below, target in walker.referred_to(entry)
        ]
    for terms, path, target in reached:
        code, *others = target.codes
        if system.is_assignable(code):
            manifestation = next((other for other in others if other in system), "")
            for text in _texts(_as_written(terms, system.scheme.is_supplementary(code))):
                yield Lead(code, text, path, target is not entry, manifestation)


def _as_written(path: Key, is_status: bool) -> Key:
    """A note says "s/p" or "history of" where the Index has a main term, and does not say "presence of" at all."""
    main, rest = _forms(path[0])[0].lower(), path[1:]
    if main == "status" and is_status and rest:
        return (f"history of {rest[0]}", *rest[1:])
    if eponym := _EPONYM.fullmatch(main):
        return (eponym[1], *rest) if len(eponym[1]) >= SHORTEST_EPONYM else path
    if main == "presence":
        return rest if len(rest) > 1 else ()
    if main.startswith("history"):
        terms = [term for term in map(essential, rest) if term not in ("personal", "family")]
        # In a note, the history of any other illness may well mean that the patient still has it.
        if len(terms) < 2 or not terms[0].startswith("malignant neoplasm"):
            return ()
        whose = "family history of" if essential(rest[0]) == "family" else "history of"
        return (f"{whose} {terms[0]}", *terms[1:])
    return path


def _texts(path: Key) -> Iterator[str]:
    if path and not _RESIDUAL.match(path[-1]):
        choices = islice(product(*map(_forms, path)), MOST_FORMS)
        yield from (", ".join(filter(None, terms)) for terms in choices)


@lru_cache(maxsize=100_000)
def _forms(term: str) -> list[str]:
    """A term's alternative forms, or the term itself."""
    plain = " ".join(_UNSAID.sub("", essential(term)).split()).strip(" ,")
    pieces = [piece.strip() for piece in plain.split(",")]
    if len({piece.lower()[:SAME_ROOT] for piece in pieces}) == 1:
        return pieces
    return [plain]


class _Walker:
    """Finds an entry by a reference, which names each term by its first form."""

    def __init__(self, entries: Sequence[IndexEntry]) -> None:
        self._entries: dict[Key, IndexEntry] = {}
        self._beneath: dict[Key, list[IndexEntry]] = {}
        for entry in entries:
            key = _key(entry.path)
            self._entries.setdefault(key, entry)
            for depth in range(max(1, len(key) - 2), len(key)):
                self._beneath.setdefault(key[:depth], []).append(entry)

    def follow(self, entry: IndexEntry) -> IndexEntry | None:
        """The entry with codes that this one is, or comes to."""
        found: IndexEntry | None = entry
        for _ in range(MOST_HOPS):
            if found and not found.codes:
                found = self._entries.get(_key(found.see.split(",")))
        return found if found and found.codes else None

    def referred_to(self, entry: IndexEntry) -> Iterator[tuple[Key, IndexEntry]]:
        """What an entry refers to, and that one's subterms, each with the terms that it adds."""
        key = _key(entry.see.split(","))
        if key == SEE_THE_NOUN:
            return
        if target := self.follow(entry):
            yield (), target
        beneath = self._beneath.get(key, [])
        if len(beneath) <= MOST_BORROWED:
            yield from ((below.path[len(key) :], below) for below in beneath if below.codes)


def _key(path: Sequence[str]) -> Key:
    firsts = (_forms(term)[0].partition(",")[0].lower() for term in path)
    return tuple(filter(None, firsts))
