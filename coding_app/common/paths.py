"""Where state lives on disk, and how a file is written there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs


def data_dir() -> Path:
    """The folder for the database, uploads and models. Only its owner can read it."""
    return _private(Path(os.environ.get("CODER_DATA_DIR") or platformdirs.user_data_dir("hslda-coder")))


def cache_dir() -> Path:
    """The folder for what can be derived again: code sets, their wording, the starter. No patient data."""
    return _private(Path(os.environ.get("CODER_CACHE_DIR") or data_dir() / "cache"))


def place_kernel_cache() -> None:
    """numba keeps compiled kernels beside their source. Where the installation is read-only, they go in the cache."""
    if "NUMBA_CACHE_DIR" not in os.environ and not os.access(Path(__file__).parents[1], os.W_OK):
        os.environ["NUMBA_CACHE_DIR"] = str(cache_dir() / "kernels")


def _private(folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file by rename, so that a crash or a full disk never leaves half of one."""
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
