import shutil
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from coding_app.charts.models import Purpose
from coding_app.common.errors import InputError
from coding_app.common.paths import replacing
from coding_app.exchange import runs, services
from coding_app.exchange.models import Import
from coding_app.formats.importing import open_files
from coding_app.formats.tables import Role
from coding_app.formats.values import DateOrder
from coding_app.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Import charts from documents, tables, archives or folders. Importing the same files again adds nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
        parser.add_argument(
            "--purpose",
            choices=Purpose.values,
            default=Purpose.CODE.value,
            help="to be coded (the default), to be checked, or coded history for training",
        )
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="HEADER=ROLE",
            help=f"what a column holds: {', '.join(Role)}",
        )
        parser.add_argument("--date-order", choices=[order.value for order in DateOrder], default="")
        parser.add_argument("--skip-unreadable", action="store_true", help="go on if a whole file is refused")
        parser.add_argument("--preview", action="store_true", help="show what would be imported, and store nothing")
        parser.add_argument("--report", type=Path, metavar="CSV", help="write every skipped row and warning here")
        parser.add_argument("--undo", type=int, metavar="NUMBER", help="remove the charts of an earlier import")

    def handle(self, *args: Any, files: list[Path], undo: int | None, preview: bool, **options: Any) -> None:
        if bool(files) == (undo is not None):
            raise InputError("Give either the files to import, or --undo NUMBER.")
        if undo is not None:
            self._undo(undo)
            return
        chosen = {header: role for header, _, role in (column.rpartition("=") for column in options["column"])}
        batch = services.create_import(
            actor=None,
            files=open_files(files),
            purpose=options["purpose"],
            columns={"*": chosen},
            date_order=options["date_order"],
            skip_unreadable=options["skip_unreadable"],
            with_preview=preview,
            in_background=False,
        )
        try:
            self._run(runs.preview if preview else runs.carry_out, batch)
            self._describe(batch, options["report"])
        finally:
            if batch.state != Import.State.DONE and not batch.charts.exists():
                services.discard(actor=None, batch=batch)
        if not any(batch.counts[name] for name in ("new", "existing", "amended")):
            raise InputError("No chart could be imported.")

    def _run(self, run: Callable[[Import, runs.Progress], None], batch: Import) -> None:
        layout = "{percentage:3.0f}% {bar:30} {elapsed} {desc}"
        try:
            with tqdm(total=1.0, bar_format=layout, leave=False, disable=None) as bar:

                def progress(fraction: float, message: str) -> None:
                    bar.set_description_str(message, refresh=False)
                    bar.update(min(fraction, 1) - bar.n)

                run(batch, progress)
        except BaseException as error:
            reason = str(error) if isinstance(error, InputError) else "The command was interrupted."
            services.mark_failed(import_id=batch.pk, job_id=None, error=reason)
            raise
        finally:
            batch.refresh_from_db()

    def _describe(self, batch: Import, report_path: Path | None) -> None:
        for layout in batch.findings.get("layouts", []):
            roles = ", ".join(f"{column['name']}={column['role']}" for column in layout["columns"])
            self.stdout.write(f"{layout['tables'][0]}: {roles}")
        for notice in batch.findings["notices"]:
            self.stderr.write(": ".join(filter(None, [notice["place"], notice["message"]])), style_func=str)
        if report_path:
            with batch.report.open() as report, replacing(report_path) as copy:
                shutil.copyfileobj(report, copy)
        counts, is_done = batch.counts, batch.state == Import.State.DONE
        self.stdout.write(
            f"{f'Import {batch.pk}' if is_done else 'Preview'}: {counts['new']:,} new, "
            f"{counts['existing']:,} already here, {counts['amended']:,} amended; {counts['skipped']:,} rows skipped, "
            f"{counts['refused_files']:,} files refused, {counts['warnings']:,} warnings."
        )
        if not report_path and counts["skipped"] + counts["warnings"] > len(batch.findings["notices"]):
            self.stderr.write("Only the first notices are shown. --report CSV writes them all.", style_func=str)

    def _undo(self, number: int) -> None:
        batch = Import.objects.filter(pk=number).first()
        if batch is None:
            raise InputError(f"There is no import {number}.")
        batch = services.undo(actor=None, batch=batch, in_background=False)
        self._run(runs.undo, batch)
        self.stdout.write(f"Import {number} is undone. {batch.error}".strip())
