"""One chart from the upload page: pasted or in a file, with whatever the user typed beside it."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from coding_app.accounts.models import User
from coding_app.charts.errors import ChartConflict
from coding_app.charts.models import Chart
from coding_app.charts.services import NewChart, add_addendum, create_chart
from coding_app.charts.validation import date_remarks
from coding_app.common.errors import InputError
from coding_app.formats import Record, limits, read_upload
from coding_app.formats.records import Change
from coding_app.terminology import load_code_system


@dataclass
class Received:
    chart: Chart
    remarks: list[str] = field(default_factory=list)


def receive(*, actor: User, values: dict[str, Any]) -> Received:
    """`values` is a valid NewChartForm's data. What the user typed outranks what the file says."""
    file: UploadedFile | None = values["file"]
    record, remarks = _read(file) if file else (Record(id="", text=values["text"]), [])
    remarks += values["codes"].problems
    new = NewChart(
        external_id=values["external_id"] or record.id,
        text=record.text,
        codes=values["codes"].codes or record.codes,
        patient_id=values["patient_id"] or record.patient_id,
        age=record.age if values["age"] is None else values["age"],
        sex=values["sex"] or record.sex,
        discharge_date=values["discharge_date"] or record.discharge_date,
    )
    remarks += date_remarks(new.discharge_date)
    if record.change == Change.ADDENDUM and (earlier := Chart.objects.filter(external_id=new.external_id).first()):
        if new.patient_id and earlier.patient_id and new.patient_id != earlier.patient_id:
            raise InputError(f"The file is an addendum for another patient than that of chart {earlier}.")
        chart = add_addendum(actor=actor, chart=earlier, text=record.text)
        return Received(chart, [*remarks, "The file is an addendum, so it was added to this chart's note."])

    # Made from the content, so that sending the same form twice finds the same chart.
    suffix = hashlib.sha256(ascii((new, new.text)).encode()).hexdigest()[:8]
    ids = [new.external_id or f"note-{suffix}"]
    if file:
        name = file.name or ""
        if not values["external_id"] and record.id == PurePosixPath(name).stem:  # Many files are called "summary".
            ids.append(f"{record.id[: limits.ID_CHARACTERS - 9]}-{suffix}")
        file.seek(0)
        new = replace(new, original=default_storage.save("originals/upload", file), original_name=name)
    created = False
    try:
        chart, created = _create(actor, new, ids)
    finally:
        if new.original and not created:
            default_storage.delete(new.original)
    return Received(chart, remarks if created else ["This chart was already here, so nothing was added."])


def _create(actor: User, new: NewChart, ids: list[str]) -> tuple[Chart, bool]:
    try:
        return create_chart(actor=actor, chart=replace(new, external_id=ids[0]))
    except ChartConflict:
        if len(ids) == 1:
            raise
        return _create(actor, new, ids[1:])


def _read(file: UploadedFile) -> tuple[Record, list[str]]:
    content = file.read(limits.DOCUMENT_BYTES + 1)
    records, warnings = read_upload(file.name or "upload", content, load_code_system(settings.CODE_SYSTEM))
    if len(records) > 1:
        raise InputError(f"This file holds {len(records):,} charts. Bring it in on the Import page, which takes many.")
    [record] = records
    if record.doubt and not any(record.doubt in warning for warning in warnings):
        warnings.append(record.doubt)
    return record, warnings
