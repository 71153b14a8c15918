from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from coding_app.common.errors import InputError
from coding_app.management.base import DatabaseCommand
from coding_app.operations import erasure


class Command(DatabaseCommand):
    help = "Delete a patient's charts, notes and original files, and name the models that learned from them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", help="the patient's id")
        parser.add_argument("--chart", action="store_true", help="the id is that of one of the patient's charts")
        parser.add_argument("--yes", action="store_true", help="really delete; without it, only show what would go")

    def handle(self, *, id: str, chart: bool, yes: bool, **_: Any) -> None:
        step = erasure.erase if yes else erasure.preview
        found = step(actor=None, chart_id=id) if chart else step(actor=None, patient_id=id)
        lists: list[tuple[str, Sequence[object]]] = [
            ("Deleted charts" if yes else "Charts", found.charts),
            ("Deleted files" if yes else "Files", [f"[{file}]" for file in found.files]),
            ("Cancelled retrainings" if yes else "Retrainings to cancel", found.retrainings),
            ("Imports still being read, and so not searched in full", found.being_read),
            ("Models trained on them", found.trained_on_them),
            ("Models trained elsewhere, on unknown charts", found.trained_elsewhere),
        ]
        for label, items in lists:
            self.stdout.write(f"{label}: {', '.join(map(str, items)) or 'none'}")
        if not yes:
            raise InputError("Nothing was deleted. Add --yes to delete these charts and files for good.")
