"""Two simple ways to suggest codes, which any model worth activating should beat."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from coding_app.encounter import Case
from coding_app.engine.arrays import indicators, sigmoid
from coding_app.engine.reading import Vocabulary

Ranking = list[tuple[str, float]]  # Codes with their probabilities, best first.

LEAST_LOG_ODDS = -700  # Any lower would overflow.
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
        [
            (codes[best], float(sigmoid(row[best].clip(LEAST_LOG_ODDS))))
            for best in np.argsort(-row, kind="stable")[:top]
        ]
        for row in log_odds
    ]
