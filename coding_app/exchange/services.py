"""The life of a bulk import: upload, preview, correct, start, stop, undo, erase."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import IO

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Purpose
from coding_app.common.errors import InputError
from coding_app.exchange.models import Import, Original
from coding_app.exchange.originals import remove_originals, remove_report
from coding_app.formats import limits
from coding_app.formats.tables import Role as ColumnRole
from coding_app.formats.values import DateOrder
from coding_app.jobs import services as jobs

State = Import.State
Columns = Mapping[str, Mapping[str, str]]
ABANDONED_AFTER = timedelta(days=7)
_UNFINISHED = (State.CHECKING, State.PREVIEW, State.IMPORTING, State.STOPPED)
_JOB_KINDS = {State.CHECKING: "exchange.preview", State.IMPORTING: "exchange.import", State.UNDOING: "exchange.undo"}


def visible_imports(user: User) -> QuerySet[Import]:
    return Import.objects.all() if user.can_audit else Import.objects.filter(created_by=user)


def may_manage(user: User | None, batch: Import) -> bool:
    return user is None or user.is_admin or batch.created_by_id == user.pk


def create_import(
    *,
    actor: User | None,
    files: Iterable[tuple[str, IO[bytes]]],
    purpose: str,
    columns: Columns | None = None,
    date_order: str = "",
    skip_unreadable: bool = False,
    with_preview: bool = True,
    in_background: bool = True,
) -> Import:
    """Keep the files, and have them previewed or imported. A caller who is not `in_background` does the run itself."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    batch = Import(created_by=actor, skip_unreadable=skip_unreadable)
    _choose(batch, purpose, columns or {}, date_order)
    originals: list[Original] = []
    try:
        _keep(files, originals)
        with transaction.atomic():
            batch.save()
            for original in originals:
                original.batch = batch
            Original.objects.bulk_create(originals)
            _begin(batch, State.CHECKING if with_preview else State.IMPORTING, in_background)
            record_access(
                user=actor, action=Action.IMPORT, target=str(batch), detail=f"{len(originals)} files received"
            )
    except BaseException:
        for original in originals:
            default_storage.delete(str(original.file.name))
        raise
    return batch


def _keep(files: Iterable[tuple[str, IO[bytes]]], originals: list[Original]) -> None:
    total, names = 0, Counter[str]()
    for name, stream in files:
        size = stream.seek(0, 2)
        stream.seek(0)
        if (total := total + size) > limits.IMPORT_BYTES:
            raise limits.LimitError("The import's size", limits.megabytes(limits.IMPORT_BYTES), "Import it in parts.")
        shown = "".join(filter(str.isprintable, name))[-240:] or "file"
        names[shown] += 1
        if names[shown] > 1:  # A browser sends no folders. Notices and charts must still point to the right file.
            shown = f"({names[shown]})/{shown}"
        originals.append(Original(name=shown, size=size, file=default_storage.save("imports/original", File(stream))))
    if not originals:
        raise InputError("No file was given.")


def _choose(batch: Import, purpose: str, columns: Columns, date_order: str) -> None:
    roles = {role for chosen in columns.values() for role in chosen.values()}
    for what, given, allowed in (
        ("purpose", {purpose}, Purpose.values),
        ("date order", {date_order} - {""}, list(DateOrder)),
        ("role of a column", roles, list(ColumnRole)),
    ):
        if not given <= set(allowed):
            raise InputError(f"The {what} must be one of {', '.join(allowed)}.")
    batch.purpose, batch.date_order = purpose, date_order
    for table, chosen in columns.items():
        batch.columns[table] = {**batch.columns.get(table, {}), **chosen}


def _begin(batch: Import, state: Import.State, in_background: bool = True) -> None:
    if batch.job:
        jobs.cancel(job=batch.job)
    batch.state, batch.error = state, ""
    batch.job = jobs.enqueue(_JOB_KINDS[state], import_id=batch.pk) if in_background else None
    batch.save()


def _lock(actor: User | None, batch: Import, *states: Import.State) -> Import:
    require_role(actor, Role.CODER, Role.AUDITOR)
    if not may_manage(actor, batch):
        raise PermissionDenied("Only an admin can change someone else's import.")
    locked = Import.objects.select_for_update().filter(pk=batch.pk).first()
    if locked is None or locked.state not in states:
        now = locked.get_state_display().lower() if locked else "discarded"
        raise Conflict(f'That cannot be done now: the import\'s state is "{now}".')
    return locked


@transaction.atomic
def correct(*, actor: User, batch: Import, purpose: str, columns: Columns, date_order: str) -> None:
    """Change how the files are read, and preview them again."""
    batch = _lock(actor, batch, State.PREVIEW)
    _choose(batch, purpose, columns, date_order)
    _begin(batch, State.CHECKING)


@transaction.atomic
def start(*, actor: User, batch: Import) -> None:
    """Import what the preview showed, or go on with an import that was stopped."""
    batch = _lock(actor, batch, State.PREVIEW, State.STOPPED)
    if batch.state == State.PREVIEW:
        if example := batch.findings.get("ambiguous_date"):
            raise InputError(f"Dates such as {example} could be day-first or month-first. Choose which, first.")
        if not batch.findings or not (batch.counts["new"] or batch.counts["existing"]):
            raise InputError("The preview found no chart to import.")
        batch.skip_unreadable = True
    elif not batch.originals.exists():
        raise InputError("The files of this import are no longer kept. Upload them again.")
    _begin(batch, State.IMPORTING)
    record_access(user=actor, action=Action.IMPORT, target=str(batch), detail="started")


@transaction.atomic
def stop(*, actor: User | None, batch: Import) -> None:
    """Charts stored so far stay. The import can then be resumed or undone."""
    _halt(_lock(actor, batch, State.IMPORTING), "")


def _halt(batch: Import, error: str) -> None:
    if batch.job:
        jobs.cancel(job=batch.job)
    batch.state, batch.error, batch.job = State.PREVIEW if batch.state == State.CHECKING else State.STOPPED, error, None
    remove_report(batch)
    batch.save()


@transaction.atomic
def mark_failed(*, import_id: int, job_id: int | None, error: str) -> None:
    """The import's own page offers the retry, so its job is taken off the admin's list."""
    batch = Import.objects.select_for_update().filter(pk=import_id, job=job_id).first()
    if batch and batch.is_working:
        _halt(batch, error)


@transaction.atomic
def discard(*, actor: User | None, batch: Import) -> None:
    """Forget an import that has stored no chart."""
    batch = _lock(actor, batch, State.CHECKING, State.PREVIEW, State.STOPPED)
    if batch.charts.exists():
        raise Conflict("This import has stored charts. Undo it instead.")
    _halt(batch, "")
    remove_originals(batch.originals.all())
    record_access(user=actor, action=Action.DELETE, target=str(batch), detail="discarded")
    batch.delete()


def discard_abandoned() -> None:
    for batch in Import.objects.filter(state=State.PREVIEW, created_at__lt=timezone.now() - ABANDONED_AFTER):
        discard(actor=None, batch=batch)


def touched_count(batch: Import) -> int:
    return batch.charts.count() - batch.charts.untouched().count()


@transaction.atomic
def undo(*, actor: User | None, batch: Import, in_background: bool = True) -> Import:
    """Have the import's charts and files removed, provided that nobody has worked on any of the charts."""
    batch = _lock(actor, batch, State.DONE, State.STOPPED, State.UNDOING)
    if touched := touched_count(batch):
        raise Conflict(f"This import cannot be undone: work has begun on {touched:,} of its charts.")
    _begin(batch, State.UNDOING, in_background)
    record_access(
        user=actor,
        action=Action.DELETE,
        target=str(batch),
        detail=f"undone: {batch.charts.count()} charts",
        about=batch.charts.subjects(),
    )
    return batch


def with_their_siblings(originals: QuerySet[Original]) -> QuerySet[Original]:
    """An unfinished import loses all its files or none: going on with some could store notes without their codes."""
    unfinished = originals.filter(batch__state__in=_UNFINISHED).values("batch")
    return Original.objects.filter(Q(pk__in=originals.values("pk")) | Q(batch__in=unfinished))


@transaction.atomic
def forget_originals(*, originals: list[Original], imports: list[Import]) -> None:
    """Delete these kept files, and these imports' reports. Other patients' charts from the same files stay."""
    for batch in Import.objects.select_for_update().filter(pk__in=[batch.pk for batch in imports]):
        if batch.state in _UNFINISHED:
            _halt(batch, "A patient in these files was erased, so the files were deleted. Upload them again.")
        remove_report(batch)
        # The other files may have to be read again, under the same choices. A header may have been a patient's row.
        going = tuple(original.name for original in originals if original.batch_id == batch.pk)
        batch.columns = {table: roles for table, roles in batch.columns.items() if not table.startswith(going)}
        batch.save()
    remove_originals(Original.objects.filter(pk__in=[original.pk for original in originals]))
