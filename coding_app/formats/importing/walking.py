"""Walk one file, and tell of all that is found in it, in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO

from coding_app.common.errors import FormatError
from coding_app.formats.files import Choices, FileFormat, ReaderContext, Sample, TableSummary, Unpacker, stem
from coding_app.formats.records import Identity, Level, Notice, Part, Place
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
    mentioned: set[Identity]


Finding = Opened | Part | Notice | Closed


def walk_file(
    name: str,
    stream: IO[bytes],
    size: int,
    system: CodeSystem,
    formats: Sequence[FileFormat],
    choices: Choices,
    tell: Callable[[Finding], None],
) -> None:
    def read(inner_name: str, inner: IO[bytes]) -> None:
        context = ReaderContext(system, tell, formats, choices)
        tell(Opened(inner_name))
        try:
            sample = Sample(inner_name, inner)
            for part in context.format_of(sample).parts(sample, inner, context):
                context.mention(part.id, part.encounter, patient_id=part.stay.patient_id)
                tell(part)
        except Exception:
            context.mention(stem(inner_name))  # All that is known of whose it is.
            tell(Closed(False, context.tables, context.mentioned))
            raise
        tell(Closed(True, context.tables, context.mentioned))

    def refuse(inner_name: str, error: FormatError) -> None:
        tell(Notice(Place(inner_name), Level.REFUSED, str(error)))

    Unpacker(size, read, refuse).walk(name, stream)
