"""Building the lexicon of a code system."""

from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray

from coding_app.common.caching import cached
from coding_app.engine.archive import read_archive, write_archive
from coding_app.engine.reading import english_words, everyday_english, stem
from coding_app.engine.signals.wording.lexicon import MOST_TERMS, Lexicon
from coding_app.engine.signals.wording.terms import Normaliser
from coding_app.engine.signals.wording.titles import Requirement, phrasings
from coding_app.terminology import CodeSystem
from coding_app.terminology.book import (
    SOURCE_DOUBT,
    WORDING_SOURCES,
    Source,
    book_digest,
    data_rows,
    sourced_wordings,
    vague_marks,
)
from coding_app.terminology.systems import CODE_SYSTEMS

Phrase = tuple[Requirement, frozenset[str]]
Quality = tuple[
    bool, bool, float, Source
]  # Is a part, is residual, doubt in the source, source: the least is the best.

# On its own, one of these names no condition.
TOO_GENERAL = """left right bilateral acute chronic disease syndrome history status examination normal abnormal upper
    lower multiple primary secondary complication condition finding test treatment lesion effect use care problem
    severe mild moderate single first second third late early open closed general person place activity body
    axis stress wound mother outcome prosecution discharge delivery referral"""
PLAIN_TERMS = 2
LEXICON_SOURCES = WORDING_SOURCES.plus(
    "coding_app/engine/archive.py", "coding_app/engine/reading/*.py", "coding_app/engine/signals/wording/*.py"
)


def lexicon_for(system: CodeSystem) -> Lexicon:
    if system.name not in CODE_SYSTEMS:
        return build_lexicon(system)
    return cached(
        f"{system.name}-{system.digest}{book_digest(system.name)}.lexicon",
        LEXICON_SOURCES,
        lambda path: write_archive(build_lexicon(system), path),
        lambda path: read_archive(Lexicon, path),
    )


def build_lexicon(system: CodeSystem, *, with_index: bool = True) -> Lexicon:
    normaliser = Normaliser(
        {short: meaning for short, meaning in data_rows("abbreviations.txt")},  # noqa: C416
        {variant.strip(): usual for usual, listed in data_rows("paraphrases.txt") for variant in listed.split(";")},
    )
    phrases, titles = _gather(system, normaliser, with_index)

    # Counting categories, not codes, keeps a term from looking common only because its codes have many digits.
    spread = Counter(
        term
        for term, _ in {
            (term, system.categories[node]) for (_, terms), nodes in phrases.items() for node in nodes for term in terms
        }
    )
    terms = ["", *sorted(spread)]
    category_count = len(set(system.categories.tolist()))
    weights = np.array(
        [0, *(np.log(1 + 2000 / (1 + spread[term] * 2000 / max(category_count, 2000))) for term in terms[1:])]
    )
    numbers = {term: number for number, term in enumerate(terms)}

    def padded(sets: list[frozenset[str]]) -> NDArray[np.int32]:
        table = np.zeros((len(sets), MOST_TERMS), dtype=np.int32)
        for row, members in zip(table, sets, strict=True):
            rarest = sorted(members & numbers.keys(), key=lambda term: (spread[term], term))[:MOST_TERMS]
            row[: len(rarest)] = [numbers[term] for term in rarest]
        return table

    entries = [
        (node, *quality, sum(other <= quality for other in nodes.values()) - 1)
        for nodes in phrases.values()
        for node, quality in nodes.items()
    ]
    nodes, is_part, is_residual, _, sources, rivals = np.array(entries, dtype=np.int32).reshape(-1, 6).T
    sizes = np.repeat([len(terms) for _, terms in phrases], [len(nodes) for nodes in phrases.values()])
    is_plain = (sources == Source.EVERYDAY) | (
        (sizes <= PLAIN_TERMS) & (sources == Source.TITLE) & ~(is_residual | is_part).astype(bool)
    )
    return Lexicon(
        abbreviations=normaliser.abbreviations,
        paraphrases=normaliser.paraphrases,
        terms=terms,
        term_weights=weights.astype(np.float32),
        phrase_terms=padded([terms for _, terms in phrases]),
        phrase_contexts=np.array([context for context, _ in phrases], dtype=np.int8),
        entry_starts=np.cumsum([0, *map(len, phrases.values())], dtype=np.int32),
        entry_nodes=nodes.copy(),
        entry_sources=sources.astype(np.int8),
        entry_is_part=is_part.astype(bool),
        entry_is_residual=is_residual.astype(bool),
        entry_rivals=rivals.copy(),
        title_terms=padded(titles),
        title_vagueness=np.array([len(vague_marks(title)) for title in system.titles], dtype=np.int8),
        has_plain_wording=np.isin(np.arange(len(system)), nodes[is_plain]),
    )


def _is_for_notes(system: CodeSystem, code: str, wording: str) -> bool:
    """The Index's terms for an encounter or a cause are those of a coder who already knows that there is one."""
    if wording.endswith(("'s", "'")) and wording.lower().rpartition("'")[0] in english_words():
        return False  # A common surname.
    return not system.scheme.is_supplementary(code) or wording.startswith(("history of", "family history of"))


def _gather(
    system: CodeSystem, normaliser: Normaliser, with_index: bool
) -> tuple[dict[Phrase, dict[int, Quality]], list[frozenset[str]]]:
    """Each phrase with the codes that it may mean, and the terms of each code's own title."""
    too_general = frozenset(normaliser.names(TOO_GENERAL))

    everyday = frozenset(map(stem, everyday_english()))

    @cache
    def parsed(wording: str) -> list[tuple[Phrase, bool, bool]]:
        return [
            ((phrasing.context, frozenset(normaliser.names(phrasing.text))), phrasing.is_part, phrasing.is_residual)
            for phrasing in phrasings(wording)
        ]

    phrases: dict[Phrase, dict[int, Quality]] = {}
    for code, wording, source in sourced_wordings(system):
        is_indexed = source in (Source.INDEX, Source.REFERRED)
        if is_indexed and not (with_index and _is_for_notes(system, code, wording)):
            continue
        node = system.index[code]
        for phrase, is_part, is_residual in parsed(wording)[: 1 if source == Source.EVERYDAY else None]:
            is_fragment = len(phrase[1]) == 1 and (is_part and " of " in wording or len(min(phrase[1])) < 3)
            is_plain_english = len(phrase[1]) == 1 and phrase[1] <= everyday  # Such as "well", for Wells' syndrome.
            if (is_indexed and is_part) or (is_plain_english and source not in (Source.EVERYDAY, Source.TITLE)):
                continue
            if not phrase[1] <= too_general and (source == Source.EVERYDAY or not is_fragment):
                quality = (is_part, is_residual, SOURCE_DOUBT[source], source)
                nodes = phrases.setdefault(phrase, {})
                nodes[node] = min(quality, nodes.get(node, quality))
    titles = [
        parsed(title.partition(", subsequent enc")[0].removesuffix(", sequela"))[0][0][1] for title in system.titles
    ]
    return phrases, titles
