"""One chart from the upload page: pasted or in a file, with whatever the user typed beside it."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from coding_app.accounts.models import User
from coding_app.charts.errors import ChartConflict
from coding_app.charts.models import Chart
from coding_app.charts.services import add_addendum, content_hash, create_chart
from coding_app.charts.validation import date_remarks
from coding_app.common.errors import InputError
from coding_app.encounter import STAY_FACTS, Case, Stay
from coding_app.formats import Record, limits, read_upload
from coding_app.formats.records import Change
from coding_app.terminology import load_code_system

SUFFIX_CHARACTERS = 8


@dataclass
class Received:
    chart: Chart
    remarks: list[str] = field(default_factory=list)


def receive(*, actor: User, values: dict[str, Any]) -> Received:
    """`values` is a valid NewChartForm's data. What the user typed outranks what the file says."""
    file: UploadedFile | None = values["file"]
    record, remarks = _read(file) if file else (Record.of("", values["text"]), [])
    remarks += values["codes"].problems
    typed = Stay(**{name: values[name] for name in STAY_FACTS if name in values})
    new = replace(record, id=values["external_id"] or record.id, stay=typed.completed_by(record.stay))
    new = new.with_codes(values["codes"].codes or record.codes)
    remarks += date_remarks(new.stay.discharge_date)
    if record.change == Change.ADDENDUM and (earlier := Chart.objects.filter(external_id=new.id).first()):
        if new.stay.patient_id and earlier.patient_id and new.stay.patient_id != earlier.patient_id:
            raise InputError(f"The file is an addendum for another patient than that of chart {earlier}.")
        chart = add_addendum(actor=actor, chart=earlier, text=record.text)
        return Received(chart, [*remarks, "The file is an addendum, so it was added to this chart's note."])

    ids = [new.id or _id_from_content("note", new)]
    original = ""
    if file:
        name = file.name or ""
        if not values["external_id"] and record.id == PurePosixPath(name).stem:  # Many files are called "summary".
            ids.append(_id_from_content(record.id, new))
        file.seek(0)
        original = default_storage.save("originals/upload", file)
        new = new.with_original(original, name)
    created = False
    try:
        chart, created = _create(actor, new, ids)
    finally:
        if original and not created:
            default_storage.delete(original)
    return Received(chart, remarks if created else ["This chart was already here, so nothing was added."])


def _id_from_content(stem: str, new: Case) -> str:
    """The same form sent twice finds the same chart, whichever version of the program made up its id."""
    prefix = f"{stem[: limits.ID_CHARACTERS - SUFFIX_CHARACTERS - 1]}-"
    digest = content_hash(new)
    alike = Chart.objects.filter(external_id__startswith=prefix, content_hash=digest)
    for chart_id in alike.values_list("external_id", flat=True):
        if re.fullmatch(f"[0-9a-f]{{{SUFFIX_CHARACTERS}}}", chart_id.removeprefix(prefix)):
            return chart_id
    return prefix + digest[:SUFFIX_CHARACTERS]


def _create(actor: User, new: Case, ids: list[str]) -> tuple[Chart, bool]:
    try:
        return create_chart(actor=actor, chart=replace(new, id=ids[0]))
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
