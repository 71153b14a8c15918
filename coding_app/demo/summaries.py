"""The demo's written discharge summaries: synthetic, with model-labelled ICD-9-CM codes. No Django."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from coding_app.encounter import Case


@dataclass(frozen=True)
class Mistake:
    """A coding mistake made on purpose. `kind` is the flag that should catch it, and `rule` the edit, if any."""

    kind: str
    code: str
    instead_of: str | None = None
    rule: str | None = None


@dataclass(frozen=True)
class Summary:
    """`case` has the codes that the chart arrives with, which may be none; `correct_codes` are those it should have."""

    case: Case
    correct_codes: tuple[str, ...]
    mistakes: tuple[Mistake, ...]


def load_summaries() -> list[Summary]:
    return [
        Summary(
            Case.of(f"demo-{row['id']}", row["text"], tuple(row.get("assigned", ())), age=row["age"], sex=row["sex"]),
            tuple(row["codes"]),
            tuple(Mistake(**mistake) for mistake in row.get("mistakes", ())),
        )
        for row in read_data("summaries.toml")["summary"]
    ]


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / name).read_text("utf-8"))
