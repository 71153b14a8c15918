from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding_app.management import base as commands
from coding_app.operations.backups import restore


class Command(commands.Command):
    help = "Fill an empty installation from a backup. The database need not be of the same kind."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file written by `backup`")

    def handle(self, *, file: Path, **_: Any) -> None:
        manifest = restore(file)
        self.stdout.write(f"Restored {manifest['rows']['charts.chart']:,} charts, as of {manifest['made_at']}.")
