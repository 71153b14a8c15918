"""The slow work on an import: reading it for the preview, reading it for good, and undoing it.

A worker runs these as jobs, and `import_charts` runs them in the terminal. Each is safe to run twice.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action
from coding_app.charts.models import Chart
from coding_app.charts.services import CHARTS_PER_TRANSACTION, delete_charts
from coding_app.common.errors import FormatError, InputError
from coding_app.exchange import mentions
from coding_app.exchange.models import Import, Original
from coding_app.exchange.originals import remove_originals, remove_report
from coding_app.exchange.report import Report
from coding_app.exchange.storing import Storer
from coding_app.formats.importing import Reading
from coding_app.formats.records import Level, Notice, Place, Record
from coding_app.terminology import load_code_system

Progress = Callable[[float, str], None]
Item = TypeVar("Item")
State = Import.State

_READING_SHARE = 0.5
_BATCH_CHARACTERS = 8_000_000
_SHOWN_CHARTS = 5
_SHOWN_LAYOUTS = 12


class _Repeatable:
    """Reporting progress is how a job learns of Stop, so it must go on while rows are only being skipped."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._latest = 0.0, ""

    def __call__(self, fraction: float, message: str) -> None:
        self._latest = fraction, message
        self.again()

    def again(self) -> None:
        self._progress(*self._latest)


def preview(batch: Import, tell: Progress) -> None:
    progress = _Repeatable(tell)
    with closing(Report(progress.again)) as report, closing(_reading(batch, report)) as reading:
        _read_originals(batch, reading, report, progress)
        storer = Storer(batch, report)
        first: list[dict[str, Any]] = []
        for records in _record_batches(reading, progress, "Checking"):
            usable = storer.usable(records)
            storer.count(usable)
            first += [_glimpse(record) for record in usable[: _SHOWN_CHARTS - len(first)]]
        open_dates = reading.tables_with_open_dates()
        findings = {
            "layouts": _layouts(reading),
            "charts": first,
            "ambiguous_date": open_dates[0].ambiguous_date if open_dates else "",
        }
        _finish(batch, State.CHECKING, State.PREVIEW, storer, report, findings)


def carry_out(batch: Import, tell: Progress) -> None:
    progress = _Repeatable(tell)
    with closing(Report(progress.again)) as report, closing(_reading(batch, report)) as reading:
        refusals = _read_originals(batch, reading, report, progress)
        if refusals and not batch.skip_unreadable:
            raise InputError(f"{next(iter(refusals.values()))} Nothing was imported; unreadable files can be skipped.")
        for table in reading.tables_with_open_dates():
            raise InputError(
                f"{table.name}: Dates such as {table.ambiguous_date} could be day-first or month-first. "
                "Nothing was imported: choose the date order."
            )
        storer = Storer(batch, report)
        for records in _record_batches(reading, progress, "Storing"):
            storer.store(storer.usable(records))
        with transaction.atomic():
            if _finish(batch, State.IMPORTING, State.DONE, storer, report, {}):
                # Nobody knows which patients an unreadable file holds, so it could never be erased with them.
                remove_originals(Original.objects.filter(pk__in=list(refusals)))
                detail = f"{storer.counts['new']} charts stored, {storer.counts['amended']} amended"
                record_access(
                    user=batch.created_by,
                    action=Action.IMPORT,
                    target=str(batch),
                    detail=detail,
                    about=batch.charts.subjects(),
                )


def undo(batch: Import, progress: Progress) -> None:
    """A chart that someone takes up meanwhile stays, and then so do the originals."""
    ids = list(batch.charts.values_list("pk", flat=True))
    for number, chunk in enumerate(_chunks(ids, CHARTS_PER_TRANSACTION)):
        progress(number * CHARTS_PER_TRANSACTION / len(ids), "Removing charts")
        with transaction.atomic():
            charts = Chart.objects.filter(pk__in=chunk).untouched()
            charts.update(original="")
            delete_charts(actor=None, charts=charts)
    with transaction.atomic():
        batch = Import.objects.select_for_update().get(pk=batch.pk)
        if kept := batch.charts.count():
            batch.error = f"{kept:,} of its charts were taken up while it was being undone, and are kept."
        else:
            remove_originals(batch.originals.all())
            remove_report(batch)
        batch.state = State.UNDONE
        batch.save()


def _reading(batch: Import, report: Report) -> Reading:
    return Reading(load_code_system(settings.CODE_SYSTEM), report.add, batch.choices)


def _read_originals(batch: Import, reading: Reading, report: Report, progress: Progress) -> dict[int, Notice]:
    """Returns the refusals, by original."""
    originals = list(batch.originals.all())
    total, done = sum(original.size for original in originals) or 1, 0
    refusals = {}

    def tell(position: int) -> None:
        progress(_READING_SHARE * (done + position) / total, "Reading the files")

    for original in originals:
        tell(0)
        try:
            with original.open() as stored:
                mentioned = reading.add(original.name, stored, tell)
        except FormatError as error:
            refusals[original.pk] = Notice(Place(original.name), Level.REFUSED, str(error))
            report.add(refusals[original.pk])
        else:
            mentions.remember(original, mentioned)
        done += original.size
    return refusals


def _record_batches(reading: Reading, progress: Progress, verb: str) -> Iterator[list[Record]]:
    total, done, characters = reading.chart_count(), 0, 0
    records: list[Record] = []
    for record in reading.records():
        records.append(replace(record, id=reading.distinct_id(record)))
        characters += len(record.text)
        if len(records) == CHARTS_PER_TRANSACTION or characters > _BATCH_CHARACTERS:
            yield records
            done = min(total, done + len(records))
            records, characters = [], 0
            progress(_READING_SHARE + (1 - _READING_SHARE) * done / total, f"{verb} charts: {done:,} of {total:,}")
    yield records


def _chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def _glimpse(record: Record) -> dict[str, Any]:
    stay = record.stay
    facts = {"id": record.id, "codes": record.codes, "patient_id": stay.patient_id, "age": stay.age, "sex": stay.sex}
    return facts | {"date": str(stay.discharge_date or ""), "text": record.text[:160]}


def _layouts(reading: Reading) -> list[dict[str, Any]]:
    """Tables with the same columns and roles are shown, and corrected, as one. Those that need help come first."""
    layouts: dict[tuple[tuple[str, str], ...], dict[str, Any]] = {}
    for table in sorted(reading.tables, key=lambda table: table.usable):
        columns = [{"name": name, "role": role, "example": table.examples[name]} for name, role in table.roles.items()]
        empty = {"tables": [], "rows": 0, "usable": table.usable, "columns": columns[:300]}
        layout = layouts.setdefault(tuple(table.roles.items()), empty)
        layout["tables"].append(table.name)
        layout["rows"] += table.rows
    return list(layouts.values())[:_SHOWN_LAYOUTS]


@transaction.atomic
def _finish(batch: Import, was: str, state: str, storer: Storer, report: Report, findings: dict[str, Any]) -> bool:
    current = Import.objects.select_for_update().filter(pk=batch.pk, state=was, job=batch.job_id).first()
    if current is None:  # Stopped, discarded or begun again meanwhile.
        return False
    remove_report(current)
    current.state, current.error = state, ""
    current.counts = {name: storer.counts[name] for name in ("new", "existing", "amended", "coded")} | {
        "skipped": report.counts[Level.SKIPPED],
        "refused_files": report.counts[Level.REFUSED],
        "warnings": report.counts[Level.WARNING] + report.counts[Level.CODE_LEFT_OUT],
    }
    current.findings = findings | {"notices": report.first_notices()}
    current.report.save("report.csv", report.file)
    return True
