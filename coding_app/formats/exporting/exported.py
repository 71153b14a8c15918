"""A chart as it leaves the program. Every writer takes these."""

from dataclasses import dataclass, field
from datetime import datetime

from coding_app.encounter import Stay


@dataclass(frozen=True)
class ExportedCode:
    """A code on the chart, one that was taken off it, or one that is flagged as missing.

    `position` counts from 1, the principal diagnosis, and is None for a code that is not on the chart.
    """

    code: str
    title: str = ""
    position: int | None = None
    present_on_admission: str = ""
    origin: str = ""
    decision: str = ""
    reason: str = field(default="", repr=False)
    decided_by: str = ""
    probability: float | None = None
    flags: tuple[str, ...] = ()
    evidence: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class ExportedChart:
    """`text` is None in an export without notes."""

    id: str
    code_system: str
    state: str
    codes: tuple[ExportedCode, ...]
    text: str | None = field(default=None, repr=False)
    stay: Stay = Stay()
    finished_at: datetime | None = None
    is_synthetic: bool = False

    @property
    def final_codes(self) -> list[ExportedCode]:
        return sorted((code for code in self.codes if code.position), key=lambda code: code.position or 0)
