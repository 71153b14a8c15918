"""What a user can choose about training."""

from dataclasses import dataclass

from coding_app.common.errors import InputError
from sampler.settings import MAX_MU, MAX_SIGMA

METHODS = ("full", "hslda", "slda", "lda-regression")
ABSENT_LABELS = ("negative", "unobserved")
MOST_TOPICS = 1000


@dataclass(frozen=True)
class TrainingSettings:
    """`sweeps` is the whole chain, burn-in included. `sigma` is a variance. `threads` of None means all cores."""

    method: str = "full"
    topics: int = 50
    sweeps: int = 300
    mu: float = -1.0
    sigma: float = 10.0
    absent_labels: str = "negative"
    seed: int = 0
    threads: int | None = None

    @property
    def uses_signals(self) -> bool:
        """Whether a ranker weighs all the signals, out of fold. If not, the topic model's word is final."""
        return self.method == "full"

    @property
    def sampler_method(self) -> str:
        return "hslda" if self.uses_signals else self.method

    def __post_init__(self) -> None:
        rules = [
            (self.method in METHODS, f"The method must be one of {', '.join(METHODS)}."),
            (self.absent_labels in ABSENT_LABELS, f"Absent labels must be {' or '.join(ABSENT_LABELS)}."),
            (2 <= self.topics <= MOST_TOPICS, f"The number of topics must be from 2 to {MOST_TOPICS}."),
            (self.sweeps >= 1, "The number of sweeps must be at least 1."),
            (abs(self.mu) <= MAX_MU, f"Mu must be a number from -{MAX_MU:g} to {MAX_MU:g}."),
            (
                1 / MAX_SIGMA <= self.sigma <= MAX_SIGMA,
                f"Sigma, a variance, must be from {1 / MAX_SIGMA:g} to {MAX_SIGMA:g}.",
            ),
            (0 <= self.seed < 2**63 - 100, "The seed must be a whole number, 0 or more, of at most 18 digits."),
            (self.threads is None or self.threads >= 1, "The number of threads must be at least 1."),
        ]
        for holds, message in rules:
            if not holds:
                raise InputError(message)
