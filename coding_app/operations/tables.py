"""The database's rows as JSON Lines, the same for SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import islice
from typing import IO, Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.db import connection, models
from django.utils.duration import duration_string

ROWS_AT_ONCE = 500
ABOUT_RUNNING_PROCESSES = {"jobs.worker", "jobs.schedule", "accounts.formreceipt"}
# Django's own BEGIN is IMMEDIATE on SQLite, which would stop every writer.
BEGIN_READING = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}

Table = type[models.Model]


def our_tables(apps: Apps) -> list[Table]:
    """Sessions, lockouts, forms' receipts and signs of life are left out."""
    labels = {app.label for app in current_apps.get_app_configs() if app.name.startswith("coding_app")}
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label in labels and model._meta.label_lower not in ABOUT_RUNNING_PROCESSES
    ]


@contextmanager
def snapshot() -> Iterator[None]:
    """Queries inside see the database as it is now, while others go on writing."""
    with connection.cursor() as cursor:
        cursor.execute(BEGIN_READING[connection.vendor])
        try:
            cursor.execute("SELECT count(*) FROM django_migrations")  # The first read fixes the moment.
            cursor.fetchall()
            yield
        finally:
            cursor.execute("ROLLBACK")


def _as_text(value: object) -> str:
    """What each field's `to_python` reads back. Unlike Django's encoder, it keeps microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_string(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def dump(table: Table, stream: IO[bytes]) -> int:
    """Returns the number of rows."""
    count = 0
    for count, row in enumerate(table._base_manager.order_by("pk").values().iterator(ROWS_AT_ONCE), start=1):  # noqa: B007
        stream.write(json.dumps(row, default=_as_text).encode() + b"\n")
    return count


def load(table: Table, stream: IO[bytes]) -> None:
    """`table` is a migration's copy of the model, so it has the columns that the backup has."""
    fields: dict[str, Any] = {field.attname: field for field in table._meta.concrete_fields}
    for field in fields.values():
        field.auto_now = field.auto_now_add = False
    rows = (
        table(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()}) for line in stream
    )
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        table._base_manager.bulk_create(batch)
