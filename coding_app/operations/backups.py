"""A backup is one ZIP: manifest.json, tables/APP.MODEL.jsonl, and files/ with the uploads and models."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, User
from coding_app.charts.models import Chart
from coding_app.common.errors import InputError
from coding_app.common.paths import replacing
from coding_app.config.storage import AtomicStorage
from coding_app.management import base as commands
from coding_app.operations import tables
from coding_app.registry.models import ModelVersion

FORMAT = 1
MANIFEST = "manifest.json"


def _keep(file: Path, link: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(file, link)
    except OSError:  # Not every file system has hard links.
        shutil.copyfile(file, link)


@contextmanager
def _frozen_installation() -> Iterator[Path]:
    """Fixes the database at one moment, and yields a folder with every file that it refers to.

    A file is stored before its row commits and deleted after its row has gone. So it is enough to hold off
    deletions from the snapshot until each file has a second name.
    """
    with ExitStack() as frozen:
        folder = Path(frozen.enter_context(tempfile.TemporaryDirectory(prefix="tmp-backup-", dir=settings.SCRATCH_DIR)))
        with AtomicStorage().deletion_lock():
            frozen.enter_context(tables.snapshot())
            for file in Path(settings.MEDIA_ROOT).rglob("*"):
                if not file.name.startswith(".partial-") and file.is_file():
                    _keep(file, folder / file.relative_to(settings.MEDIA_ROOT))
        yield folder


def database_name() -> str:
    return f"the {connection.display_name} database {connection.settings_dict['NAME']}"


def back_up(path: Path) -> dict[str, Any]:
    """Write a backup while the service runs. Returns its manifest."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} must be the name of a file, in a folder that exists.")
    if not any(table.objects.exists() for table in (User, Chart, ModelVersion)):
        raise InputError(f"There is nothing to back up in {database_name()}. Check DATABASE_URL and CODER_DATA_DIR.")
    record_access(user=None, action=Action.EXPORT, target="installation", detail="backup")
    with (
        _frozen_installation() as folder,
        replacing(path) as stream,
        ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        rows = {}
        for table in tables.our_tables(apps):
            with archive.open(f"tables/{table._meta.label_lower}.jsonl", "w", force_zip64=True) as member:
                rows[table._meta.label_lower] = tables.dump(table, member)
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        for file in files:
            archive.write(file, Path("files") / file.relative_to(folder))
        manifest = {
            "format": FORMAT,
            "made_at": timezone.now().isoformat(),
            "code_system": settings.CODE_SYSTEM,
            "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
            "rows": rows,
            "files": len(files),
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


def _read_manifest(archive: ZipFile, executor: MigrationExecutor) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    manifest = json.loads(archive.read(MANIFEST))
    known = executor.loader.graph.nodes
    if manifest["format"] > FORMAT or any(tuple(key) not in known for key in manifest["migrations"]):
        raise InputError("This backup was written by a newer version of HSLDA Coder. Upgrade the program first.")
    if manifest["code_system"] != settings.CODE_SYSTEM:
        raise InputError(f"This backup needs CODER_CODE_SYSTEM={manifest['code_system']}.")
    return manifest, [(app, name) for app, name in manifest["migrations"]]


def _require_empty(executor: MigrationExecutor, migrations: list[tuple[str, str]]) -> None:
    applied = list(executor.loader.applied_migrations)
    if not set(applied) <= set(migrations) or any(
        table._base_manager.exists() for table in tables.our_tables(executor.loader.project_state(applied).apps)
    ):
        raise InputError(
            "This installation is not empty, and restoring never overwrites. "
            "Point CODER_DATA_DIR at a new folder and DATABASE_URL, if you use it, at a new database."
        )


def _extract_files(archive: ZipFile, undo: ExitStack) -> None:
    for name in archive.namelist():
        if name.startswith("files/") and not name.endswith("/"):
            path = Path(AtomicStorage().path(name.removeprefix("files/")))  # Refuses a name that leads outside.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with archive.open(name) as member, replacing(path) as stream:
                shutil.copyfileobj(member, stream)
            undo.callback(path.unlink)


def _restore(archive: ZipFile) -> dict[str, Any]:
    executor = MigrationExecutor(connection)
    manifest, migrations = _read_manifest(archive, executor)
    _require_empty(executor, migrations)
    # The tables are made as they were at the backup, filled, and only then upgraded.
    steps = (step for key in migrations for step in executor.loader.graph.forwards_plan(key))
    pending = [key for key in dict.fromkeys(steps) if key not in executor.loader.applied_migrations]
    executor.migrate(migrations, plan=[(executor.loader.graph.nodes[key], False) for key in pending])
    restored = tables.our_tables(executor.loader.project_state(migrations).apps)
    with ExitStack() as undo:
        with transaction.atomic():
            for table in restored:
                with archive.open(f"tables/{table._meta.label_lower}.jsonl") as member:
                    tables.load(table, member)
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), restored):
                    cursor.execute(statement)
            _extract_files(archive, undo)
        undo.pop_all()
    return manifest


def restore(path: Path) -> dict[str, Any]:
    """Fill an empty installation, on either database, from a backup by this version or an earlier one."""
    try:
        with ZipFile(path) as archive:
            manifest = _restore(archive)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, SuspiciousFileOperation):
        raise InputError(f"{path} is not a backup, or it is damaged. Nothing was restored.") from None
    commands.migrate()
    record_access(user=None, action=Action.IMPORT, target="installation", detail=f"restored to {manifest['made_at']}")
    return manifest
