"""The one disk cache. What is slow to derive is kept under a name that changes with all that it was derived from."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile
from zlib import error as ZlibError

from filelock import FileLock

import coding_app
from coding_app.common.errors import InputError
from coding_app.common.paths import cache_dir, replacing

Derived = TypeVar("Derived")

ROOT = Path(coding_app.__file__).parents[1]
KEPT_SECONDS = 30 * 24 * 3600  # Another version of the program may share the folder, so older files are left a while.
_DAMAGE = (InputError, BadZipFile, ZlibError, EOFError, LookupError, ValueError)


@dataclass(frozen=True)
class Sources:
    """What a cached file depends on: patterns of this program's files, and the versions of installed packages."""

    patterns: tuple[str, ...]
    packages: tuple[str, ...] = ()

    def plus(self, *patterns: str) -> "Sources":
        return Sources((*self.patterns, *patterns), self.packages)


def cached(name: str, sources: Sources, write: Callable[[Path], None], read: Callable[[Path], Derived]) -> Derived:
    """What `read` makes of the file. One that is missing or damaged is written first, which must be done by rename."""
    path = cache_dir() / f"{fingerprint(sources)}-{name}"
    try:
        return read(path)
    except (FileNotFoundError, *_DAMAGE):
        pass
    with FileLock(cache_dir() / f"{name}.lock"):
        try:
            return read(path)  # Another process may have written it while this one waited.
        except (FileNotFoundError, *_DAMAGE):
            _remove_outdated(name)
            write(path)
    return read(path)


def cached_json(name: str, sources: Sources, derive: Callable[[], Any]) -> Any:
    """What `derive` gives, as JSON gives it back: a tuple becomes a list."""

    def write(path: Path) -> None:
        with replacing(path) as stream:
            stream.write(json.dumps(derive()).encode())

    return cached(name, sources, write, lambda path: json.loads(path.read_bytes()))


@cache
def fingerprint(sources: Sources) -> str:
    digest = hashlib.blake2b(digest_size=6)
    for package in sources.packages:
        digest.update(f"{package} {version(package)}".encode())
    for pattern in sources.patterns:
        paths = sorted(ROOT.glob(pattern))
        if not paths:
            raise LookupError(f"No file matches {pattern}, so a change to it would leave the cache stale.")
        for path in paths:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _remove_outdated(name: str) -> None:
    for path in cache_dir().glob(f"*-{name}"):
        if path.stat().st_mtime < time.time() - KEPT_SECONDS:
            path.unlink()
