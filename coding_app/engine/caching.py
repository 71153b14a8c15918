"""What is slow to derive from a code set is kept on disk, under a name that changes with its sources."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

from coding_app.paths import cache_dir
from coding_app.terminology.sources import source_versions

PACKAGE = Path(__file__).parent.parent
WORDING_SOURCES = (
    "terminology/data/*.txt",
    "terminology/synonyms.py",
    "engine/phrase_book.py",
    "engine/text.py",
    "engine/wording/building.py",
    "engine/wording/lexicon.py",
    "engine/wording/terms.py",
    "engine/wording/titles.py",
)


def cached_file(name: str, sources: tuple[str, ...], write: Callable[[Path], None]) -> Path:
    """The file's path. Of several processes that find it missing, one writes it and the others wait."""
    path = cache_dir() / f"{_fingerprint(sources)}-{name}"
    if not path.exists():
        with FileLock(cache_dir() / f"{name}.lock"):
            if not path.exists():
                write(path)
    return path


@cache
def _fingerprint(sources: tuple[str, ...]) -> str:
    digest = hashlib.blake2b(source_versions().encode(), digest_size=6)
    for pattern in sources:
        for path in sorted(PACKAGE.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()
