"""Where the official code books are kept once `fetch_references` has installed them."""

import hashlib
from pathlib import Path

from coding_app.common.paths import cache_dir


def book_folder(system_name: str) -> Path:
    """It holds the publisher's ZIP files as they came, under any names."""
    return cache_dir() / "references" / system_name


def book_files(system_name: str) -> list[Path]:
    return sorted(book_folder(system_name).glob("*.zip"))


def book_digest(system_name: str) -> str:
    """Changes whenever the installed books do. Empty if there are none."""
    digest = hashlib.blake2b(digest_size=6)
    paths = book_files(system_name)
    for path in paths:
        digest.update(path.read_bytes())
    return digest.hexdigest() if paths else ""
