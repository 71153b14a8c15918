"""The export formats. Each writer turns a stream of charts into a stream of bytes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from coding_app.formats.exporting.exported import ExportedChart
from coding_app.formats.exporting.write_json import write_fhir, write_json_lines
from coding_app.formats.exporting.write_tables import write_csv, write_decisions_csv, write_xlsx


class ExportFormat(NamedTuple):
    label: str
    suffix: str
    media_type: str
    write: Callable[[Iterable[ExportedChart], bool], Iterator[bytes]]


EXPORT_FORMATS = {
    "xlsx": ExportFormat(
        "Excel workbook: a sheet of charts and a sheet of decisions",
        ".xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        write_xlsx,
    ),
    "csv": ExportFormat("CSV, one row for each chart", ".csv", "text/csv; charset=utf-8", write_csv),
    "decisions-csv": ExportFormat(
        "CSV, one row for each code and decision (no notes)", ".csv", "text/csv; charset=utf-8", write_decisions_csv
    ),
    "jsonl": ExportFormat("JSON Lines, with evidence offsets", ".jsonl", "application/jsonl", write_json_lines),
    "fhir": ExportFormat("FHIR R4 Bundle of Condition resources", ".json", "application/fhir+json", write_fhir),
}
