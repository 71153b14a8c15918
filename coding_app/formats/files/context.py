"""What every reader is given: the code system, the formats, the user's choices, and somewhere to report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from coding_app.formats.records import Identity, Level, Notice, Notify, Part, Place
from coding_app.formats.values import DateOrder
from coding_app.terminology import CodeSystem
from coding_app.terminology.parsing import NumericCell, ParsedCodes, parse_code_list
from coding_app.terminology.systems import CODE_SYSTEMS, SCHEMES

if TYPE_CHECKING:
    from coding_app.formats.files.file_format import FileFormat
    from coding_app.formats.files.sample import Sample

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Choices:
    """`columns` maps a table's name, or "*" for every table, to the role of each column that the user has set."""

    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    date_order: DateOrder | None = None


@dataclass
class TableSummary:
    """What was found in one table, for the preview."""

    name: str
    roles: dict[str, str]
    examples: dict[str, str] = field(repr=False)
    rows: int = 0
    usable: bool = True
    date_orders: set[DateOrder] = field(default_factory=set)  # Those that some date of the table proves.
    ambiguous_date: str = ""


@dataclass
class ReaderContext:
    system: CodeSystem
    notify: Notify
    formats: Sequence["FileFormat"]
    choices: Choices = field(default_factory=Choices)
    tables: dict[str, TableSummary] = field(default_factory=dict)
    mentioned: set[Identity] = field(default_factory=set)  # Also in rows that are left out.

    def format_of(self, sample: "Sample") -> "FileFormat":
        """The last format, plain text, takes or refuses whatever is left."""
        return next(each for each in self.formats if each.recognises(sample))

    def warner(self, place: Place) -> Warn:
        return lambda message: self.report(place, Level.WARNING, message)

    def mention(self, *chart_ids: str, patient_id: str = "") -> None:
        for chart_id in list(filter(None, chart_ids)) or [""]:
            self.mentioned.add(Identity(chart_id, patient_id))

    def report(self, place: Place, level: Level, message: str, chart_id: str = "") -> None:
        self.notify(Notice(place, level, message, chart_id))

    def add_codes(self, part: Part, entries: Iterable[str | NumericCell]) -> None:
        self.add_parsed(part, parse_code_list(entries, self.system))

    def add_parsed(self, part: Part, parsed: ParsedCodes) -> None:
        part.codes += parsed.codes
        part.doubt = part.doubt or parsed.doubt
        left_out = set(parsed.left_out)
        for problem in parsed.problems:
            level = Level.CODE_LEFT_OUT if problem in left_out else Level.WARNING
            self.report(part.place, level, problem, part.chart_id)

    def accepts(self, system_name: str, code: str, place: Place) -> bool:
        """Whether a code that its document labels with a code system belongs here. Reports it if not."""
        if system_name == self.system.name:
            return True
        kind = "from another code system"
        if system_name in CODE_SYSTEMS:
            kind = f"an {SCHEMES[system_name].family} code"
        elif system_name == "procedure":
            kind = "a procedure"
        message = f"{code[:20]} is {kind}, not an {self.system.label} diagnosis; it is left out."
        self.report(place, Level.CODE_LEFT_OUT, message)
        return False
