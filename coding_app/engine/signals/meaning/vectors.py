"""The vectors of the codes' wordings. They take minutes to make, so they are kept on disk, a byte to a number."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding_app.common.caching import Sources, cached
from coding_app.common.paths import replacing
from coding_app.engine.signals.meaning.encoder import load_encoder
from coding_app.engine.signals.meaning.library import EncoderId
from coding_app.engine.signals.meaning.targets import Targets

Report = Callable[[float], object]

# The file's name has all that it depends on. Raise the version if a text's vector is made or stored in another way.
NO_SOURCES = Sources(())
VERSION = 1
LARGEST_BYTE = 127
TEXTS_PER_REPORT = 100


def target_vectors(encoder: EncoderId, targets: Targets, report: Report = lambda fraction: None) -> NDArray[np.float32]:
    """A unit row for each text."""
    share = len(targets.titles) / max(1, len(targets.titles) + len(targets.terms))
    parts = [_stored(encoder, targets.titles, lambda done: report(share * done))]
    if targets.terms:
        parts.append(_stored(encoder, targets.terms, lambda done: report(share + (1 - share) * done)))
    vectors = np.concatenate(parts, dtype=np.float32)
    vectors /= np.sqrt(np.einsum("td,td->t", vectors, vectors))[:, None]
    return vectors


def _stored(encoder: EncoderId, texts: Sequence[str], report: Report) -> NDArray[np.int8]:
    def write(path: Path) -> None:
        vectors = _encode(encoder, texts, report)
        with replacing(path) as stream:
            np.savez(stream, vectors=vectors)  # A ZIP file, whose checksum shows damage.

    digest = hashlib.blake2b("\n".join(texts).encode(), digest_size=8).hexdigest()
    return cached(f"{encoder.digest}-{digest}-vectors{VERSION}.npz", NO_SOURCES, write, _read)


def _encode(encoder: EncoderId, texts: Sequence[str], report: Report) -> NDArray[np.int8]:
    loaded = load_encoder(encoder)
    width = len(loaded.vector(""))
    vectors = np.zeros((len(texts), width), dtype=np.int8)
    for number, text in enumerate(texts):
        if number % TEXTS_PER_REPORT == 0:
            report(number / len(texts))
        vector = loaded.vector(text)
        vectors[number] = np.rint(vector * (LARGEST_BYTE / np.abs(vector).max()))
    return vectors


def _read(path: Path) -> NDArray[np.int8]:
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
        return stored["vectors"]
