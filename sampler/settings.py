"""The settings that decide what a fit computes."""

import math
from dataclasses import dataclass
from numbers import Integral

MAX_TOPICS = 1024
MAX_SIGMA = 1e4  # beyond this the prior no longer keeps a float32 regression well conditioned
MAX_MU = 30.0
CHOICES = {
    "absent_labels": ("negative", "unobserved"),
    "method": ("hslda", "slda", "lda-regression", "lda"),
    "inference": ("explicit", "collapsed"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """See `HSLDA` for what each means."""

    n_topics: int
    n_sweeps: int
    burn_in: int
    mu: float
    sigma: float
    absent_labels: str
    method: str
    inference: str
    centre_on_parent: bool
    alpha: float
    alpha_prime: float
    gamma: float
    hyperprior: tuple[float, float] | None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}")
        if not isinstance(self.n_topics, Integral) or not 1 <= self.n_topics <= MAX_TOPICS:
            raise ValueError(f"n_topics must be a whole number from 1 to {MAX_TOPICS}")
        if not isinstance(self.n_sweeps, Integral) or self.n_sweeps < 1:
            raise ValueError("n_sweeps must be a whole number of at least 1")
        if not isinstance(self.burn_in, Integral) or not 0 <= self.burn_in < self.n_sweeps:
            raise ValueError("burn_in must be a whole number from 0 to n_sweeps - 1")
        if not abs(self.mu) <= MAX_MU:
            raise ValueError(f"mu must lie between {-MAX_MU:g} and {MAX_MU:g}")
        if not 1 / MAX_SIGMA <= self.sigma <= MAX_SIGMA:
            raise ValueError(f"sigma must lie between {1 / MAX_SIGMA:g} and {MAX_SIGMA:g}")
        if not all(
            0 < value < math.inf for value in (self.alpha, self.alpha_prime, self.gamma, *(self.hyperprior or ()))
        ):
            raise ValueError("alpha, alpha_prime, gamma and the hyperprior's shape and scale must be positive")

    @property
    def total_sweeps(self) -> int:
        """LDA then regression is two chains, one after the other."""
        return self.n_sweeps * (2 if self.method == "lda-regression" else 1)
