from typing import Any

from coding_app.demo.services import load_demo
from coding_app.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Add synthetic discharge summaries to review, and synthetic coded history to retrain on. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        added = load_demo()
        self.stdout.write(f"Added {added} synthetic demo charts." if added else "The demo charts are already there.")
