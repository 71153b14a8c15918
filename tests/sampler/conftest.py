from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def planted():
    """Six topics of ten words each. Leaf 2 + k applies when topic k is a third of the text; nodes 8 to 10 never do."""
    random = np.random.default_rng(0)
    topic_words = np.kron(np.eye(6), np.full(10, 0.1))
    mixes = random.dirichlet(np.full(6, 0.2), 500)
    documents = [random.choice(60, 60, p=mix @ topic_words) for mix in mixes]
    applies = np.array([np.bincount(words // 10, minlength=6) >= 20 for words in documents])
    return SimpleNamespace(
        parents=[-1, -1, 0, 0, 0, 1, 1, 1, -1, 8, 8],
        topic_words=topic_words,
        documents=documents[:400],
        labels=[2 + np.flatnonzero(row) for row in applies[:400]],
        new_documents=documents[400:],
        new_applies=applies[400:],
    )
