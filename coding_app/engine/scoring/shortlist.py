"""The few lines that a coder reads first, each with a question if the note leaves a detail open."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from coding_app.engine.results import CodeScore, ShortlistEntry
from coding_app.terminology import CodeSystem
from coding_app.terminology.book import GLUE

MOST_LINES, FEWEST_LINES, WORTH_A_LINE = 25, 5, 0.1
MOST_ALTERNATIVES = 5
SURE = 0.5
MOST_ANSWERS = 9  # Each has a digit for its key.
MOST_NAMED, LONGEST_NAME = 3, 3  # A question spells out this many answers, of this many words each.

_WORD = re.compile(r"[a-z0-9]+(?:['-][a-z0-9]+)*")
_UNSPECIFIED = re.compile(r"unspecified|not (?:otherwise )?specified", re.IGNORECASE)
# What a title says in passing, or only in order to leave it open.
_UNSAID = re.compile(
    r"\([^)]*\)|\[[^]]*\]|unspecified (?:whether|as to|type|site|stage|organism)[^,]*|not \w* ?specified"
)
_WITH = re.compile(r"\b(with|without) (?:mention of )?(\w+)")
_EMPTY = GLUE | {"unspecified", "mention", "uncomplicated"}
_OPPOSITES = (("left", "right"), ("acute", "chronic"), ("open", "closed"))
_DETAILS = ("stage", "type", "trimester", "degree", "grade", "episode", "encounter", "site", "organism")


def build_shortlist(system: CodeSystem, suggestions: Sequence[CodeScore]) -> list[ShortlistEntry]:
    """Siblings share a line, unless each has words of its own in the note. `suggestions` come best first."""
    groups: list[list[CodeScore]] = []
    by_category: dict[str, list[list[CodeScore]]] = {}
    for score in suggestions:
        siblings = by_category.setdefault(system.category(score.code), [])
        home = next((group for group in siblings if _overlap(score, group[0])), None)
        if home is None and siblings and not (score.evidence and _probability(score) >= WORTH_A_LINE):
            home = siblings[0]
        # A flagged code is never hidden, nor is one that is likely in its own right.
        if home is None or score.flags or _probability(score) >= SURE or _completes(system, score, home[0]):
            groups.append(home := [])
            siblings.append(home)
        home.append(score)
    listed = {group[0].code for group in groups if _probability(group[0]) >= WORTH_A_LINE}
    entries = [entry for group in groups for entry in _entries(system, group, listed)]
    entries.sort(key=lambda entry: -entry.probability)
    worthy = sum(entry.probability >= WORTH_A_LINE for entry in entries)
    sure = sum(entry.probability >= SURE for entry in entries)
    return entries[: max(FEWEST_LINES, min(worthy, MOST_LINES), sure)]


def _completes(system: CodeSystem, score: CodeScore, other: CodeScore) -> bool:
    """Whether the two are reported together, like an ulcer's site and its stage, and so do not compete."""
    is_together = bool(score.condition) and score.condition == other.condition
    is_sibling = system.parent(score.code) == system.parent(other.code)
    return is_together and not is_sibling and _probability(score) >= WORTH_A_LINE


def _entries(system: CodeSystem, group: list[CodeScore], listed: set[str]) -> list[ShortlistEntry]:
    """Usually one. `listed` are the codes that have a line of their own."""
    group = group[: MOST_ALTERNATIVES + 1]
    best, codes = _probability(group[0]), [score.code for score in group]
    # Codes that compete for the same words exclude one another, so their probabilities add.
    together = min(0.99, sum(map(_probability, group)))
    category = system.category(codes[0])
    is_open = len(group) > 1 and best < SURE <= together and _probability(group[1]) >= best / 3
    if is_open and not group[0].flags and category not in codes:
        return [ShortlistEntry(category, round(together, 6), codes, choose=True, question=_question(system, codes))]
    exact = _more_exact(system, codes[0]) if best >= SURE else []
    # If one of them has a line of its own, the note gives the detail, and there is nothing to ask.
    if exact and listed.isdisjoint(exact):
        return _asking(system, group, exact)
    return [ShortlistEntry(codes[0], best, codes[1:])]


def _asking(system: CodeSystem, group: list[CodeScore], exact: list[str]) -> list[ShortlistEntry]:
    """An unspecified code with its question. A likely rival that is no answer to it gets a line of its own."""
    vague, *rivals = group
    likely = [score for score in rivals if _probability(score) >= WORTH_A_LINE]
    siblings = system.children(system.parent(vague.code))
    fitting = [score.code for score in likely if score.code in exact or score.code in siblings]
    kept = list(dict.fromkeys([*fitting, *exact]))[:MOST_ANSWERS]
    answers = sorted(kept, key=system.index.__getitem__)
    question = _question(system, exact, vague=vague.code)
    apart = [ShortlistEntry(score.code, _probability(score)) for score in likely if score.code not in answers]
    return [ShortlistEntry(vague.code, _probability(vague), answers, question=question), *apart]


def _more_exact(system: CodeSystem, code: str) -> list[str]:
    """The nearest codes that say all that an unspecified one says, and more: one from each neighbouring branch."""
    if not _UNSPECIFIED.search(system.title(code)):
        return []
    said, path = set(_words(system.title(code))), system.path(code)
    for parent in reversed(path[path.index(system.category(code)) : -1]):
        branches = [child for child in system.children(parent) if child not in path]
        exact = [leaf for branch in branches if (leaf := _plainest_saying(system, branch, said))]
        if len(exact) > 1:
            return exact
    return []


def _plainest_saying(system: CodeSystem, branch: str, said: set[str]) -> str | None:
    """The code in a branch that adds the least to these words. "Other" adds nothing that could be asked for."""
    added = {}
    for leaf in _leaves(system, branch):
        words = set(_words(system.title(leaf)))
        if words > said and "other" not in words - said:
            added[leaf] = len(words - said)
    return min(added, key=added.__getitem__, default=None)


def _leaves(system: CodeSystem, code: str) -> Iterator[str]:
    if system.is_billable(code):
        yield code
    for child in system.children(code):
        yield from _leaves(system, child)


def _question(system: CodeSystem, codes: list[str], vague: str = "") -> str:
    """Ask for what the codes' titles differ in. `vague` is the code that stands if there is no answer."""
    titles = [_words(system.title(code)) for code in codes]
    shared = set.intersection(*map(set, titles)) | set(_words(system.title(vague)))
    differences = [[word for word in title if word not in shared] for title in titles]
    differing = {word for words in differences for word in words}
    for one, other in _OPPOSITES:
        # Opposites that only some of the answers have are not what the choice is about.
        if {one, other} <= differing and sum(one in words or other in words for words in differences) > len(codes) / 2:
            return f"{one.capitalize()} or {other}?"
    whole = [system.title(code).lower() for code in codes]
    for detail in _DETAILS:
        is_given = _leaves_open(system.title(vague), detail) and not any(_leaves_open(title, detail) for title in whole)
        if is_given or _varies(detail, whole):
            return f"Which {detail}?"
    phrases = {phrase for title in whole for phrase in _WITH.findall(title)}
    disputed = [noun for word, noun in phrases if word == "with" and ("without", noun) in phrases]
    if len(disputed) == 1 and len(codes) == 2:
        return f"With or without {disputed[0]}?"
    names = list(dict.fromkeys(" ".join(words) for words in differences if words))
    if not names or len(names) > MOST_NAMED or max(map(len, differences)) > LONGEST_NAME:
        return "Which kind?"
    *first, last = names if len(names) > 1 else [*names, "not"]
    return f"{', '.join(first)} or {last}?".capitalize()


def _leaves_open(title: str, detail: str) -> bool:
    return any(words in title.lower() for words in (f"unspecified {detail}", f"{detail} unspecified"))


def _varies(detail: str, titles: list[str]) -> bool:
    """Whether every title has this word, and they differ right beside it, as "stage 3" and "stage 4" do."""
    found = {tuple(re.findall(rf"(?:\w+ )?\b{detail}\b(?: \w+)?", title)) for title in titles}
    return len(found) > 1 and all(found)


@lru_cache(maxsize=20_000)
def _words(title: str) -> tuple[str, ...]:
    """What a title says of the condition."""
    return tuple(word for word in _WORD.findall(_UNSAID.sub(" ", title.lower())) if word not in _EMPTY)


def _overlap(first: CodeScore, second: CodeScore) -> bool:
    return any(one.start < other.end and other.start < one.end for one in first.evidence for other in second.evidence)


def _probability(score: CodeScore) -> float:
    return score.probability or 0.0
