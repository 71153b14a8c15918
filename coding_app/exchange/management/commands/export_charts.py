import sys
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from coding_app.charts.models import Purpose
from coding_app.common.errors import InputError
from coding_app.common.paths import replacing
from coding_app.exchange.exports import export_charts
from coding_app.formats.exporting import EXPORT_FORMATS
from coding_app.management.base import DatabaseCommand
from coding_app.review.filters import STATE_LABELS, QueueFilter

_FILTERS = ("purpose", "assignee", "flag", "demo", "finished_from", "finished_to", "search")


class Command(DatabaseCommand):
    help = "Export final codes, decisions and flags, filtered as in the queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--format", choices=list(EXPORT_FORMATS), help="default: by the ending of --out, or csv")
        parser.add_argument("--with-text", action="store_true", help="include the notes")
        parser.add_argument("--state", choices=["all", *STATE_LABELS], default="finished", help="default: finished")
        parser.add_argument("--purpose", choices=Purpose.values)
        parser.add_argument("--assignee", metavar="USER", help='a username, or "nobody"')
        parser.add_argument("--flag", choices=["missing", "doubtful"])
        parser.add_argument("--demo", choices=["real", "demo"], help="default: real charts, if there are any")
        parser.add_argument("--finished-from", type=date.fromisoformat, metavar="YYYY-MM-DD")
        parser.add_argument("--finished-to", type=date.fromisoformat, metavar="YYYY-MM-DD")
        parser.add_argument("--search", help="part of a chart's or patient's id, or the start of a code")

    def handle(self, *args: Any, out: Path | None, state: str, with_text: bool, **options: Any) -> None:
        by_ending = (name for name, item in EXPORT_FORMATS.items() if out and item.suffix == out.suffix.lower())
        format_name = options["format"] or next(by_ending, "csv")
        if format_name == "xlsx" and not out and sys.stdout.isatty():
            raise InputError("A workbook cannot be shown in a terminal. Give --out FILE.")
        if out and not out.parent.is_dir():
            raise InputError(f"The folder {out.parent} does not exist.")
        filters = {name: options[name] for name in _FILTERS if options[name]}
        selection = QueueFilter(state="" if state == "all" else state, order="age", **filters)
        export = export_charts(actor=None, selection=selection, format_name=format_name, with_text=with_text)
        if out and (out.is_file() or not out.exists()):
            with replacing(out) as stream:
                stream.writelines(export.content)
        elif out:  # A pipe or a device must be written to, not replaced.
            with out.open("wb") as stream:
                stream.writelines(export.content)
        else:
            sys.stdout.buffer.writelines(export.content)
            sys.stdout.buffer.flush()
        self.stderr.write(f"Exported {export.count:,} charts (state: {state}).", style_func=str)
