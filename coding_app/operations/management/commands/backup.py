from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding_app.management.base import DatabaseCommand
from coding_app.operations.backups import back_up, database_name


class Command(DatabaseCommand):
    help = "Write the database, uploads and models to one file, while the service runs. It holds patient data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="the ZIP file to write")

    def handle(self, *, file: Path, **_: Any) -> None:
        manifest = back_up(file)
        self.stderr.write(f"Read {database_name()}.", style_func=str)
        self.stdout.write(
            f"Wrote {manifest['rows']['charts.chart']:,} charts and {manifest['files']:,} files to {file}."
        )
