"""A chain's state on disk: plain arrays, written by rename, and tied to the data and settings that made it."""

import hashlib
import logging
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


class Checkpoint:
    def __init__(self, path: Path, description: str, data: Iterable[np.ndarray]) -> None:
        self._path = path
        digest = hashlib.sha256(f"{FORMAT_VERSION} {description}".encode())
        for array in data:
            digest.update(f"{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        self._fingerprint = digest.hexdigest()

    def load(self) -> dict[str, np.ndarray] | None:
        """The saved state, or None if there is none that belongs to this fit."""
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                if saved["fingerprint"] == self._fingerprint:
                    return dict(saved)
            logger.warning("The checkpoint %s is of other data or settings; starting afresh.", self._path)
        except FileNotFoundError:
            pass
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
            logger.warning("The checkpoint %s is damaged; starting afresh.", self._path)
        return None

    def save(self, state: dict[str, Any]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._path.parent, prefix=f".{self._path.name}.") as folder:
            draft = Path(folder) / "state.npz"
            np.savez(draft, fingerprint=self._fingerprint, **state)
            draft.replace(self._path)
