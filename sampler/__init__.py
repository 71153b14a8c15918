"""Hierarchically supervised LDA (Perotte, Bartlett, Elhadad and Wood, NIPS 2011) for any label tree.

Importing this package and predicting with a `Posterior` take numpy alone. numba and scipy load with `HSLDA`.
"""

from typing import TYPE_CHECKING, Any

from sampler.posterior import Posterior

if TYPE_CHECKING:
    from sampler.estimator import HSLDA

__all__ = ["HSLDA", "Posterior"]


def __getattr__(name: str) -> Any:
    if name == "HSLDA":
        from sampler.estimator import HSLDA

        return HSLDA
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
