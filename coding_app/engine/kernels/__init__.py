"""The engine's compiled loops.

Call them as `kernels.name(...)`: numba then loads on first use, and so never in the web process.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coding_app.engine.kernels.compiled import (
        best_of_each,
        match_phrases,
        sparse_times_dense,
        sum_leaves,
        sum_sparse_rows,
    )

__all__ = ["best_of_each", "match_phrases", "sparse_times_dense", "sum_leaves", "sum_sparse_rows"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.compiled"), name)
    return globals()[name]
