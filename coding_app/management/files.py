"""What the commands that work on files share."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from tqdm import tqdm

from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.formats import read_files
from coding_app.terminology import CODE_SYSTEMS, CodeSystem, load_code_system, read_hierarchy


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="documents or tables, in any supported format"
    )


def add_code_system(parser: ArgumentParser, help_text: str) -> None:
    parser.add_argument("--code-system", choices=CODE_SYSTEMS, help=help_text)


def add_tree(parser: ArgumentParser) -> None:
    add_code_system(parser, "default: the installation's")
    parser.add_argument("--hierarchy", metavar="TSV", type=Path, help="your own tree: code, parent, description")


def chosen_tree(options: dict[str, Any]) -> CodeSystem:
    if not options["hierarchy"]:
        return load_code_system(options["code_system"] or settings.CODE_SYSTEM)
    if options["code_system"]:
        raise InputError("Give --hierarchy or --code-system, not both.")
    return read_hierarchy(Path(options["hierarchy"]))


def warn(message: str) -> None:
    tqdm.write(f"Warning: {message}", file=sys.stderr)


def read_cases(paths: Sequence[Path], system: CodeSystem) -> Iterator[Case]:
    return read_files(paths, system, warn=warn)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, object], None]]:
    """A bar on standard error that appears only if the work takes a while, and is sparing in a log file."""
    interval = 0.2 if sys.stderr.isatty() else 10
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, desc=title, delay=1, mininterval=interval, bar_format=layout, smoothing=0.02) as bar:

        def advance(fraction: float, _detail: object) -> None:
            bar.update(min(1.0, max(fraction, bar.n)) - bar.n)

        yield advance
        if bar.n:
            advance(1.0, None)
