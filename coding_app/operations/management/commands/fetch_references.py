from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding_app.management import base as commands
from coding_app.operations.references import fetch_references


class Command(commands.Command):
    help = "Install the official code books and the sentence encoder in CODER_CACHE_DIR. It is safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--from",
            dest="folder",
            type=Path,
            metavar="DIR",
            help="take the books' ZIP files from this folder, and the encoder too if it holds one",
        )

    def handle(self, *, folder: Path | None, **_: Any) -> None:
        fetch_references(folder=folder.expanduser() if folder else None, report=self.stdout.write)
