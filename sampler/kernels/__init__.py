"""The compiled steps of a sweep. They release the GIL, allocate nothing, and are cached on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

# With numba's runtime off, passing an array costs no atomic reference count and an allocation does not compile.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parent.parent / "probit.py"]
_SOURCE_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point. numba's cache misses edits to helpers in other files, so its name covers them all."""
    function.__qualname__ += f"_{_SOURCE_DIGEST:08x}"
    return njit(cache=True, **_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return njit(**_INTERNAL)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into its callers, so that rows stay in registers."""
    return njit(forceinline=True, **_INTERNAL)(function)
