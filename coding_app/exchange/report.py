"""Every notice of one run over an import's files: all of them in a CSV file, and the first few for the page."""

import codecs
import csv
import tempfile
from collections import Counter
from collections.abc import Callable

from django.core.files import File
from django.db.models.fields.files import FieldFile

from coding_app.formats.exporting import csv_header, csv_line
from coding_app.formats.records import Level, Notice

_SHOWN_PER_LEVEL = 20
_MOST_URGENT_FIRST = [Level.REFUSED, Level.SUMMARY, Level.SKIPPED, Level.CODE_LEFT_OUT, Level.WARNING]


class Report:
    def __init__(self, on_notice: Callable[[], None]) -> None:
        self._on_notice = on_notice
        self.file = File(tempfile.TemporaryFile())  # noqa: SIM115
        self.file.write(csv_header(["file", "row", "position", "id", "outcome", "reason"]))
        self.counts: Counter[Level] = Counter()
        self._first: list[Notice] = []

    def close(self) -> None:
        self.file.close()

    def add(self, notice: Notice) -> None:
        self._on_notice()
        self.write(notice, notice.level)
        self.counts[notice.level] += 1
        if self.counts[notice.level] <= _SHOWN_PER_LEVEL:
            self._first.append(notice)

    def write(self, notice: Notice, outcome: str) -> None:
        """Put a line in the file alone."""
        self.file.write(csv_line([*notice.place, notice.chart_id, str(outcome), notice.message]))

    def first_notices(self) -> list[dict[str, str]]:
        ordered = sorted(self._first, key=lambda notice: _MOST_URGENT_FIRST.index(notice.level))
        return [
            {"place": str(item.place), "level": item.level, "message": item.message, "id": item.chart_id}
            for item in ordered
        ]


def charts_in(report: FieldFile) -> set[str]:
    """The ids of the charts that a stored report has a line on."""
    with report.storage.open(str(report.name)) as stored:
        rows = csv.DictReader(codecs.iterdecode(stored, "utf-8-sig"))
        return {row["id"] for row in rows} - {""}
