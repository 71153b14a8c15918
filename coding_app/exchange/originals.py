"""Removing what an import keeps on disk. Files go only once the database has let go of them."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from coding_app.charts.models import Chart
from coding_app.exchange.models import Import, Original


def remove_originals(originals: QuerySet[Original]) -> int:
    doomed = list(originals)
    for original in doomed:
        Chart.objects.filter(original=original.file.name).update(original="")
        transaction.on_commit(partial(default_storage.delete, str(original.file.name)))
        original.delete()
    return len(doomed)


def remove_report(batch: Import) -> None:
    """With the findings, which quote the files. The caller saves the import."""
    if batch.report:
        transaction.on_commit(partial(default_storage.delete, str(batch.report.name)))
    batch.report, batch.findings = "", {}
