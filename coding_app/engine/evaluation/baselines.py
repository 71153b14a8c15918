"""Two simple ways to suggest codes, which any model worth activating should beat."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from coding_app.engine.reading.vocabulary import Vocabulary
from coding_app.engine.results import Case

Ranking = list[tuple[str, float]]  # Codes with their probabilities, best first.

_CODES_AT_ONCE = 500  # A dense table of all codes by all words would take hundreds of megabytes.


def code_counts(cases: Sequence[Case]) -> Counter[str]:
    """The number of charts that carry each code."""
    return Counter(code for case in cases for code in dict.fromkeys(case.codes))


def rank_by_frequency(training: Sequence[Case], cases: Sequence[Case], *, top: int) -> list[Ranking]:
    """The commonest codes, whatever the note says."""
    return [[(code, count / len(training)) for code, count in code_counts(training).most_common(top)]] * len(cases)


def rank_by_naive_bayes(training: Sequence[Case], cases: Sequence[Case], *, top: int) -> list[Ranking]:
    """For each code, multinomial naive Bayes on which words a note holds: charts with the code against the rest.

    Counts are smoothed towards the words' overall shares. Adding one to each would swamp a rare code's few charts.
    """
    vocabulary, documents = Vocabulary.build(case.text for case in training)
    size = len(vocabulary.words)
    seen, unseen = indicators(documents, size), indicators([vocabulary.encode(case.text) for case in cases], size)
    column = {code: position for position, code in enumerate(code_counts(training))}
    labels = indicators([[column[code] for code in case.codes] for case in training], len(column)).T.tocsr()
    overall = seen.sum(axis=0)
    smoothing = size * overall / max(overall.sum(), 1)

    def log_shares(counts: np.ndarray) -> np.ndarray:
        return np.log((counts + smoothing) / (counts.sum(axis=1, keepdims=True) + size))

    charts = labels.sum(axis=1)
    log_odds = np.tile(np.log((charts + 1) / (len(training) - charts + 1)), (len(cases), 1))
    for start in range(0, len(column), _CODES_AT_ONCE):
        block = slice(start, start + _CODES_AT_ONCE)
        with_code = (labels[block] @ seen).toarray()
        log_odds[:, block] += unseen @ (log_shares(with_code) - log_shares(overall - with_code)).T
    codes = list(column)
    return [
        [(codes[best], float(special.expit(row[best]))) for best in np.argsort(-row, kind="stable")[:top]]
        for row in log_odds
    ]


def indicators(rows: Sequence[Sequence[int] | np.ndarray], width: int) -> sparse.csr_array:
    """A table with a one in each row's listed columns."""
    columns = [np.unique(np.asarray(row, np.int32)) for row in rows]
    starts = np.cumsum([0, *map(len, columns)])
    listed = np.concatenate([np.empty(0, np.int32), *columns])
    return sparse.csr_array((np.ones(len(listed)), listed, starts), shape=(len(rows), width))
