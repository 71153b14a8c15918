"""Walk one file, and tell of all that is found in it, in order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from coding_app.formats.context import Choices, Context, TableSummary
from coding_app.formats.files.containers import Unpacker
from coding_app.formats.files.sniffing import stem
from coding_app.formats.importing.dispatch import file_parts
from coding_app.formats.records import FormatError, Level, Mention, Notice, Part, Place
from coding_app.terminology import CodeSystem


@dataclass(frozen=True)
class Opened:
    """The parts that follow are from this file, or from this member of the archive."""

    name: str


@dataclass(frozen=True)
class Closed:
    """The parts since it was opened count only if it `is_whole`."""

    is_whole: bool
    tables: dict[str, TableSummary]
    mentioned: set[Mention]


Finding = Opened | Part | Notice | Closed


def walk_file(
    name: str, stream: IO[bytes], size: int, system: CodeSystem, choices: Choices, tell: Callable[[Finding], None]
) -> None:
    def read(inner_name: str, inner: IO[bytes]) -> None:
        context = Context(system, tell, choices)
        tell(Opened(inner_name))
        try:
            for part in file_parts(inner_name, inner, context):
                context.mention(part.id, part.encounter, patient_id=part.patient_id)
                tell(part)
        except Exception:
            context.mention(stem(inner_name))  # All that is known of whose it is.
            tell(Closed(False, context.tables, context.mentioned))
            raise
        tell(Closed(True, context.tables, context.mentioned))

    def refuse(inner_name: str, error: FormatError) -> None:
        tell(Notice(Place(inner_name), Level.REFUSED, str(error)))

    Unpacker(size, read, refuse).walk(name, stream)
