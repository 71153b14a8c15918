"""A seeded synthetic corpus of the paper's size on the real ICD-9-CM tree, as word ids or as text."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coding_app.terminology import CodeSystem, load_code_system

PAPER_DOCUMENTS = 5_000
FACTOR = 10  # The large corpus is so many times the paper's.
MEAN_TOKENS = 537
MEAN_CODES = 8.4
N_WORDS = 10_000
N_TOPICS = 50
WORDS_PER_SENTENCE = 12
SHARE_OF_CODES_NAMED = 0.7


@dataclass(frozen=True)
class SyntheticCorpus:
    system: CodeSystem
    documents: list[np.ndarray]
    labels: list[np.ndarray]

    def describe(self) -> str:
        codes = np.concatenate(self.labels)
        return (
            f"{len(self.documents):,} documents, {sum(map(len, self.documents)):,} tokens, "
            f"{len(codes) / len(self.labels):.1f} codes each, {len(np.unique(codes)):,} distinct codes"
        )

    def texts(self) -> Iterator[str]:
        """Each document as sentences, followed by the titles of most of its codes."""
        random = np.random.default_rng(0)
        spellings = _spellings(random, self.system)
        for document, nodes in zip(self.documents, self.labels, strict=True):
            sentences = np.split(spellings[document], range(WORDS_PER_SENTENCE, len(document), WORDS_PER_SENTENCE))
            course = " ".join(" ".join(words).capitalize() + "." for words in sentences)
            named = [self.system.titles[node] for node in nodes if random.random() < SHARE_OF_CODES_NAMED]
            yield "\n".join(["HOSPITAL COURSE:", course, "", "DISCHARGE DIAGNOSES:", *(f"{title}." for title in named)])

    def write_jsonl(self, path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            for number, (text, nodes) in enumerate(zip(self.texts(), self.labels, strict=True)):
                codes = [self.system.codes[node] for node in nodes]
                print(json.dumps({"id": f"S{number}", "text": text, "codes": codes}), file=file)


def generate(n_documents: int = PAPER_DOCUMENTS, seed: int = 0) -> SyntheticCorpus:
    """LDA documents with Zipf word frequencies. Each topic favours one stretch of the code set."""
    random = np.random.default_rng(seed)
    system = load_code_system("icd9cm")
    billable = np.flatnonzero(system.leaves)
    word_weights = random.gamma(0.1, size=(N_TOPICS, N_WORDS)) / (np.arange(N_WORDS) + 10)
    home = np.arange(len(billable)) * N_TOPICS // len(billable) == np.arange(N_TOPICS)[:, None]
    code_weights = (1 + 100 * home) / (random.permutation(len(billable)) + 10) ** 1.1

    mixes = random.dirichlet(np.full(N_TOPICS, 0.1), n_documents)
    lengths = 20 + random.gamma(3, (MEAN_TOKENS - 19.5) / 3, n_documents).astype(int)
    documents = _draw(random, mixes, lengths, word_weights)
    codes = _draw(random, mixes, 1 + random.poisson(MEAN_CODES - 0.7, n_documents), code_weights)
    return SyntheticCorpus(system, documents, [billable[np.unique(drawn)] for drawn in codes])


def _draw(random: np.random.Generator, mixes: np.ndarray, lengths: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """For each mix, that many items: a topic from the mix, then an item by the topic's weights."""
    cumulative = np.cumsum(weights / weights.sum(axis=1, keepdims=True))  # topic k covers k to k + 1
    drawn = []
    for mix, length in zip(mixes, lengths, strict=True):
        points = np.sort(random.choice(N_TOPICS, length, p=mix) + random.random(length))
        drawn.append(random.permutation(np.searchsorted(cumulative, points) % weights.shape[1]).astype(np.int32))
    return drawn


def _spellings(random: np.random.Generator, system: CodeSystem) -> np.ndarray:
    """A third are words of code titles, so that wording finds false leads as it does in notes; the rest are made up."""
    clinical = sorted(set(re.findall(r"[a-z]{4,}", " ".join(system.titles).lower())))
    syllables = [consonant + vowel for consonant in "bdgkmptvz" for vowel in "aou"]
    invented = ["".join(parts) + "k" for parts in itertools.product(syllables, repeat=3)]
    chosen = [*random.choice(clinical, N_WORDS // 3, replace=False), *random.choice(invented, N_WORDS, replace=False)]
    return random.permutation(chosen[:N_WORDS])
