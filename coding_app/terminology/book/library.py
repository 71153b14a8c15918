"""Where the official code books are kept once `fetch_references` has installed them."""

import hashlib
from functools import lru_cache
from pathlib import Path

from coding_app.common.paths import cache_dir


def book_folder(system_name: str) -> Path:
    """It holds the publisher's ZIP files as they came, under any names."""
    return cache_dir() / "references" / system_name


def book_files(system_name: str) -> list[Path]:
    return sorted(book_folder(system_name).glob("*.zip"))


def book_digest(system_name: str) -> str:
    """Changes whenever the installed books do. Empty if there are none."""
    return _digest(tuple((path, path.stat().st_mtime_ns) for path in book_files(system_name)))


@lru_cache(maxsize=8)
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.blake2b(digest_size=6)
    for path, _ in files:
        digest.update(path.read_bytes())
    return digest.hexdigest() if files else ""
