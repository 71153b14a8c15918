"""Turn records into charts, a batch at a time. Doing it again changes nothing."""

from collections import Counter
from dataclasses import replace

from django.db import transaction

from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart, Purpose
from coding_app.charts.services import Result, add_addendum, create_charts, delete_charts, lock
from coding_app.charts.validation import date_remarks
from coding_app.common.errors import InputError
from coding_app.encounter import BETWEEN_DOCUMENTS, Case
from coding_app.exchange.models import Encounter, Import
from coding_app.exchange.report import Report
from coding_app.formats.records import Change, Level, Notice, Record


class Storer:
    def __init__(self, batch: Import, report: Report) -> None:
        self._batch, self._report = batch, report
        self._originals = {original.name: str(original.file.name) for original in batch.originals.all()}
        self._created: set[str] = set()
        self._has_future_date = False
        self.counts: Counter[str] = Counter()

    def usable(self, records: list[Record]) -> list[Record]:
        """A chart that lacks one of its codes is held back: once stored, the corrected file would conflict with it."""
        kept = []
        for record in records:
            if record.doubt:
                self._tell(
                    record, Level.SKIPPED, f"The chart is not imported, as its codes are incomplete. {record.doubt}"
                )
            elif self._batch.purpose == Purpose.HISTORY and not record.codes and record.change != Change.ADDENDUM:
                self._tell(record, Level.SKIPPED, "Coded history needs at least one code, and this chart has none.")
            else:
                kept.append(record)
                self._remark_on_date(record)
        return kept

    def _remark_on_date(self, record: Record) -> None:
        """Once: in de-identified data every date is shifted."""
        if not self._has_future_date and (remarks := date_remarks(record.stay.discharge_date)):
            self._has_future_date = True
            self._tell(record, Level.SUMMARY, f"{remarks[0]} Later charts with such a date are not listed.")

    def count(self, records: list[Record]) -> None:
        """What the preview can say without storing anything."""
        taken = Chart.objects.filter(external_id__in=[record.id for record in records]).count()
        self.counts.update(new=len(records) - taken, existing=taken, coded=sum(bool(item.codes) for item in records))

    @transaction.atomic
    def store(self, records: list[Record]) -> None:
        if not Import.objects.select_for_update().filter(pk=self._batch.pk, state=Import.State.IMPORTING).first():
            raise Conflict("The import was stopped.")
        known = Encounter.objects.filter(name__in={record.encounter for record in records} - {""})
        encounters = {(item.chart.patient_id, item.name): item for item in known.select_related("chart__note")}
        from_earlier_attempt = set(
            self._batch.charts.filter(external_id__in=[item.id for item in records]).values_list(
                "external_id", flat=True
            )
        )
        records = [
            record
            for record in records
            if record.id in from_earlier_attempt
            or not self._joins(record, encounters.get((record.stay.patient_id, record.encounter)))
        ]
        charts = map(self._with_original, records)
        outcomes = create_charts(
            actor=self._batch.created_by, charts=charts, purpose=self._batch.purpose, source=self._batch.source
        )
        created = []
        for record, outcome in zip(records, outcomes, strict=True):
            resumed = outcome.result is Result.DUPLICATE and record.id in from_earlier_attempt
            if outcome.result is Result.CREATED or (resumed and record.id not in self._created):
                self._created.add(record.id)
                self.counts["new"] += 1
                created.append(record)
            elif outcome.result is Result.DUPLICATE:
                self._already_here(record, outcome.message)
            else:
                self._tell(record, Level.SKIPPED, outcome.message)
        _remember_encounters(created)

    def _with_original(self, record: Record) -> Case:
        """A chart links to its original only if that holds no other chart."""
        is_whole_file = record.place.file in self._originals and not (record.place.row or record.place.position)
        if is_whole_file:
            return record.with_original(self._originals[record.place.file], record.place.file)
        return record

    def _joins(self, record: Record, encounter: Encounter | None) -> bool:
        """Apply a message to the chart that an earlier import made for its encounter, if it belongs there."""
        if encounter is None:
            return False
        chart, is_replacement = encounter.chart, record.change == Change.REPLACEMENT
        new_text = BETWEEN_DOCUMENTS.join(each.text for each in record.documents if each.text not in chart.text)
        if is_replacement and len(record.documents) == 1 and not record.document_ids <= set(encounter.documents):
            new_text = record.text  # A replacement may do no more than take words out.
        if new_text == record.text and record.change not in (Change.ADDENDUM, Change.REPLACEMENT):
            return False
        if new_codes := [code for code in record.codes if code not in chart.submitted_codes]:
            message = f"Chart {chart} is already here, and an import never changes its codes: {', '.join(new_codes)}."
            self._tell(record, Level.CODE_LEFT_OUT, message)
        if not new_text:
            self._already_here(record, f"Chart {chart} already has this text.")
            return True
        try:
            with transaction.atomic():
                if is_replacement and record.document_ids >= set(encounter.documents) and self._replace(record, chart):
                    message = f"It replaces the note of chart {chart}."
                else:
                    add_addendum(actor=self._batch.created_by, chart=chart, text=new_text)
                    encounter.documents = sorted(record.document_ids.union(encounter.documents))
                    encounter.save()
                    message = f"It is added to chart {chart} as an addendum."
                    if is_replacement:
                        message += " It is a replacement, but the chart has been worked on or holds other documents."
        except InputError as error:
            self._tell(record, Level.SKIPPED, str(error))
        else:
            self.counts["amended"] += 1
            self._tell(record, Level.WARNING, f"{message} Undoing the import does not take this back.")
        return True

    def _replace(self, record: Record, chart: Chart) -> bool:
        untouched = Chart.objects.filter(pk=lock(chart).pk).untouched()
        if not untouched.exists():
            return False
        record = replace(record, id=chart.external_id, stay=chart.stay.completed_by(record.stay))
        record = record.with_codes(chart.submitted_codes)
        # The earlier file stays with its own import, so it must not go with the chart.
        untouched.update(original="")
        delete_charts(actor=self._batch.created_by, charts=untouched)
        [outcome] = create_charts(
            actor=self._batch.created_by, charts=[record], purpose=chart.purpose, source=chart.source
        )
        if outcome.result is not Result.CREATED:
            raise InputError(outcome.message)
        _remember_encounters([record])
        return True

    def _already_here(self, record: Record, message: str) -> None:
        self.counts["existing"] += 1
        self._report.write(Notice(record.place, Level.SKIPPED, message, record.id), "already here")

    def _tell(self, record: Record, level: Level, message: str) -> None:
        self._report.add(Notice(record.place, level, message, record.id))


def _remember_encounters(records: list[Record]) -> None:
    named = {record.id: record for record in records if record.encounter}
    Encounter.objects.bulk_create(
        [
            Encounter(chart_id=pk, name=named[name].encounter[:200], documents=sorted(named[name].document_ids))
            for pk, name in Chart.objects.filter(external_id__in=named).values_list("pk", "external_id")
        ],
        ignore_conflicts=True,
    )
