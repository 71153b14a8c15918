"""Charts arriving, growing and leaving."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import islice

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts import lifecycle, validation
from coding_app.charts.errors import ChartConflict, Conflict
from coding_app.charts.history import record
from coding_app.charts.models import Chart, Event, Note, Purpose, State
from coding_app.charts.scoring import request_scoring
from coding_app.charts.validation import check_text
from coding_app.common.errors import InputError, TooLarge
from coding_app.encounter import OLDEST_AGE, Case
from coding_app.formats import limits
from coding_app.jobs.kinds import Priority
from coding_app.terminology import load_code_system

CHARTS_PER_TRANSACTION = 200
FIRST_FACTS = ("patient_id", "age", "sex", "discharge_date")


class Result(StrEnum):
    CREATED = "created"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    INVALID = "invalid"


@dataclass(frozen=True)
class Outcome:
    external_id: str
    result: Result
    message: str = ""


@dataclass(frozen=True)
class _Delivery:
    """What the charts that arrive together have in common."""

    actor: User | None
    purpose: str | None
    is_demo: bool
    source: str
    priority: Priority


def create_chart(
    *, actor: User | None, chart: Case, purpose: str | None = None, is_demo: bool = False, source: str = ""
) -> tuple[Chart, bool]:
    """Store one chart and have it scored ahead of bulk work. Returns it, and whether it is new."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    _validate(chart)  # Here its refusal keeps its kind.
    with transaction.atomic():
        [outcome] = _store([chart], _Delivery(actor, purpose, is_demo, source, Priority.INTERACTIVE))
        if outcome.result is Result.INVALID:
            raise InputError(outcome.message)
        if outcome.result is Result.CONFLICT:
            raise ChartConflict(outcome.message)
        stored = Chart.objects.get(external_id=outcome.external_id)
        created = outcome.result is Result.CREATED
        if created:
            stored.log_access(actor, Action.IMPORT)
    return stored, created


def create_charts(
    *, actor: User | None, charts: Iterable[Case], purpose: str | None, is_demo: bool = False, source: str = ""
) -> Iterator[Outcome]:
    """Store a stream of charts as it is consumed, with one outcome for each, in order."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    delivery = _Delivery(actor, purpose, is_demo, source, Priority.BULK)
    stream = iter(charts)
    while batch := list(islice(stream, CHARTS_PER_TRANSACTION)):
        yield from _store(batch, delivery)


def _store(batch: list[Case], delivery: _Delivery) -> list[Outcome]:
    try:
        return _insert(batch, delivery)
    except IntegrityError:  # Someone else stored one of these ids meanwhile. A second look finds it.
        return _insert(batch, delivery)


@transaction.atomic
def _insert(batch: list[Case], delivery: _Delivery) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    rows: dict[int, Chart] = {}
    for position, new in enumerate(batch):
        try:
            rows[position] = _as_row(new, delivery)
        except InputError as error:
            outcomes[position] = Outcome(new.id, Result.INVALID, str(error))
    taken = Chart.objects.filter(external_id__in=[row.external_id for row in rows.values()])
    hashes = dict(taken.values_list("external_id", "content_hash"))
    notes = []
    for position, row in rows.items():
        name = row.external_id
        if name not in hashes:
            hashes[name] = row.content_hash
            notes.append(Note(chart=row, text=batch[position].text))
            outcomes[position] = Outcome(name, Result.CREATED)
        elif hashes[name] == row.content_hash:
            outcomes[position] = Outcome(name, Result.DUPLICATE, f"Chart {name} is already here.")
        else:
            message = f"Chart {name} is already here with other content. Use another id, or add an addendum to it."
            outcomes[position] = Outcome(name, Result.CONFLICT, message)
    created = Chart.objects.bulk_create([note.chart for note in notes])
    Note.objects.bulk_create(notes)
    request_scoring([chart.pk for chart in created if chart.state == State.WAITING], delivery.priority)
    return [outcomes[position] for position in range(len(batch))]


def content_hash(case: Case) -> str:
    """Two charts with one id are the same chart if this is the same.

    Stored charts hold theirs, so the first facts keep their places for good, and any other counts only if it is given.
    """
    system = load_code_system(settings.CODE_SYSTEM)
    stay = case.stay
    first_facts = [stay.patient_id.strip(), stay.age, stay.sex or "", stay.discharge_date]
    content: list[object] = [system.name, case.text, _spelt(case.codes), *first_facts]
    if later_facts := {name: value for name, value in stay.known().items() if name not in FIRST_FACTS}:
        content.append(later_facts)
    return hashlib.sha256(json.dumps(content, default=str, sort_keys=True).encode()).hexdigest()


def _spelt(codes: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(load_code_system(settings.CODE_SYSTEM).normalise, codes)))


def _as_row(new: Case, delivery: _Delivery) -> Chart:
    _validate(new)
    codes = _spelt(new.codes)
    purpose = delivery.purpose or (Purpose.CHECK if codes else Purpose.CODE)
    if purpose == Purpose.HISTORY and not codes:
        raise InputError("Coded history needs at least one code, and this chart has none.")
    stay = replace(new.stay, patient_id=new.stay.patient_id.strip())
    return Chart(
        external_id=new.id.strip(),
        content_hash=content_hash(new),
        code_system=settings.CODE_SYSTEM,
        purpose=purpose,
        state=State.HISTORY if purpose == Purpose.HISTORY else State.WAITING,
        is_demo=delivery.is_demo,
        source=delivery.source,
        created_by=delivery.actor,
        original=new.documents[0].original,
        original_name="".join(filter(str.isprintable, new.documents[0].original_name))[-255:],
        submitted_codes=codes,
        codes=codes,
        **stay.known(),
    )


def _validate(new: Case) -> None:
    check_text(new.id, "The chart's id", limits.ID_CHARACTERS)
    if new.id.strip() in (".", ".."):
        raise InputError("A chart's id cannot be . or .., which in a URL stand for a folder.")
    check_text(new.text, "The note", limits.NOTE_CHARACTERS)
    check_text(new.stay.patient_id, "The patient's id", limits.ID_CHARACTERS, required=False)
    if len(new.codes) > limits.CODES_PER_CHART:
        raise TooLarge(f"The chart has {len(new.codes):,} codes, and the limit is {limits.CODES_PER_CHART}.")
    for code in new.codes:
        check_text(code.replace(".", " "), "A code", validation.LONGEST_CODE - 1)  # Room for a dot.
    if new.stay.age is not None and not 0 <= new.stay.age <= OLDEST_AGE:
        raise InputError(f"The age must be from 0 to {OLDEST_AGE}.")
    if new.stay.sex not in ("F", "M", "", None):
        raise InputError('The sex must be "F", "M" or left out.')


def lock(chart: Chart) -> Chart:
    """The chart as it is now. Nobody else can change it until this transaction ends."""
    if locked := Chart.objects.select_for_update(no_key=True).filter(pk=chart.pk).first():
        return locked
    raise Conflict("This chart has been deleted.")


@transaction.atomic
def add_addendum(*, actor: User | None, chart: Chart, text: str) -> Chart:
    """Append to the note, and send the chart back to be scored and reviewed. Decisions stay as they are."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    check_text(text, "The addendum", limits.NOTE_CHARACTERS)
    chart = lock(chart)
    note = chart.note
    if note.addendum_starts and note.text[note.addendum_starts[-1] :].partition("\n")[2] == text:
        return chart  # The same request again.
    note.addendum_starts.append(len(note.text) + 2)
    note.text += f"\n\nADDENDUM {timezone.localdate():%Y-%m-%d}:\n{text}"
    check_text(note.text, "With this addendum the note", limits.NOTE_CHARACTERS)
    note.save()
    chart.scored_at = None
    lifecycle.make(chart, lifecycle.ADD_TO_NOTE, actor, "An addendum was added. It is marked at the end of the note.")
    chart.revision += 1
    chart.save()
    record(actor, chart, Event.Kind.ADDENDUM, text=f"{len(text):,} characters")
    request_scoring([chart.pk], Priority.INTERACTIVE)
    return chart


@transaction.atomic
def delete_charts(*, actor: User | None, charts: QuerySet[Chart]) -> int:
    """Remove charts with all that belongs to them. Only an admin may remove one that has been worked on."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    doomed = list(charts.select_for_update(of=["self"]).order_by("pk").values_list("pk", "original"))
    for start in range(0, len(doomed), CHARTS_PER_TRANSACTION):
        ids, originals = zip(*doomed[start : start + CHARTS_PER_TRANSACTION], strict=True)
        batch = Chart.objects.filter(pk__in=ids)
        if batch.untouched().count() < len(ids):
            require_role(actor, Role.ADMIN)
        batch.delete()
        names = set(originals) - {""}
        for name in names - set(Chart.objects.filter(original__in=names).values_list("original", flat=True)):
            transaction.on_commit(partial(default_storage.delete, name))
    return len(doomed)
