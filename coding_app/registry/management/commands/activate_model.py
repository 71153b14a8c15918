from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding_app.management.base import DatabaseCommand
from coding_app.registry.services import activate, register_model


class Command(DatabaseCommand):
    help = "Register a model file and make the server use it. Open charts are rescored; decisions stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", type=Path, help="a file written by `train`, or downloaded from a server")

    def handle(self, *, model: Path, **_: Any) -> None:
        version = register_model(actor=None, path=model)
        activate(actor=None, version=version)
        if version.holds_erased_data:
            self.stderr.write(f"Warning: {version} learned from a patient who has since been deleted.")
        self.stdout.write(f"{version} is active.")
