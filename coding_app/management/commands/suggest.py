import gc
import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings

from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.engine.models import Model, load_model
from coding_app.engine.results import CodeScore, Scores, Status
from coding_app.engine.training import starter_path
from coding_app.management.base import Command as FileCommand
from coding_app.management.files import add_code_system, add_files, progress_bar, read_cases, warn
from coding_app.terminology import CodeSystem

TITLE_WIDTH, QUOTE_WIDTH = 58, 70


class Command(FileCommand):
    help = "Suggest codes for charts, and check the codes that they have."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_files(parser)
        parser.add_argument("--model", type=Path, help="default: the starter")
        add_code_system(parser, "which starter to use; default: the installation's")
        parser.add_argument(
            "--top", metavar="N", type=int, default=15, help="suggestions a chart; default: %(default)s"
        )
        parser.add_argument("--format", choices=("table", "jsonl"), default="table")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["top"] < 1:
            raise InputError("--top must be at least 1.")
        for path in options["files"]:
            Path(path).stat()  # A mistyped name should not wait for the starter to be fitted.
        model = _model(options["model"], options["code_system"])

        with _hidden("sklearn", "pandas", "scipy", "scipy.stats"), _loading_for_good():
            from coding_app.engine.scoring import Scorer

            scorer = Scorer(model)
            scorer.warm_up()
        for case in read_cases(options["files"], model.system):
            (scores,) = scorer.score([case], top=options["top"])
            for warning in scores.warnings:
                warn(f"Chart {case.id}: {warning}")
            if options["format"] == "jsonl":
                self.stdout.write(json.dumps(scores.to_line(case.id, case.text)))
            else:
                self.stdout.write("\n".join(map(_printable, _table(case, scores, model))) + "\n\n")


@contextmanager
def _hidden(*modules: str) -> Iterator[None]:
    """NLTK and numba import these if they can, for features that scoring never uses. It costs seconds."""
    absent = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


@contextmanager
def _loading_for_good() -> Iterator[None]:
    """What is loaded here lives until the command ends, so the garbage collector may leave it alone."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _model(path: Path | None, system_name: str | None) -> Model:
    if path is None:
        with progress_bar("Fitting the starter model, once") as progress:
            path = starter_path(system_name or settings.CODE_SYSTEM, progress)
    model = load_model(path)
    if system_name and system_name != model.system.name:
        raise InputError(f"{Path(path).name} is a model for {model.system.label}, not for {system_name}.")
    return model


def _table(case: Case, scores: Scores, model: Model) -> Iterator[str]:
    yield f"Chart {case.id} (starter model)" if model.is_starter else f"Chart {case.id}"
    if scores.principal:
        yield f"Proposed principal: {scores.principal} {model.system.title(scores.principal)}"
        if scores.principal_reason:
            yield f"  {scores.principal_reason}"
    width = max((len(score.code) for score in scores.assigned + scores.suggestions), default=0)
    for heading, rows in (("Assigned", scores.assigned), ("Suggested", scores.suggestions)):
        if rows:
            yield f"{heading}:"
        for score in rows:
            yield from _row(score, width, case.text, model.system)


def _row(score: CodeScore, width: int, text: str, system: CodeSystem) -> Iterator[str]:
    probability = "    " if score.probability is None else f"{score.probability:4.0%}"
    support = f"topics: {', '.join(score.topic_words)}" if score.topic_words else ""
    if score.evidence:
        span = score.evidence[0]
        support = f'"{_cut(text[span.start : span.end], QUOTE_WIDTH)}"'
        if span.status != Status.AFFIRMED:
            support += f" ({span.status})"
    title = _cut(system.title(score.code), TITLE_WIDTH)
    yield f"  {score.code:{width}}  {probability}  {title:{TITLE_WIDTH}}  {support}".rstrip()
    if score.flags:
        yield f"  {'':{width}}  ^ {', '.join(score.flags)}: {' '.join([score.reason, *score.edits]).strip()}"


def _cut(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 3] + "..."


def _printable(line: str) -> str:
    """A note must not be able to send escape sequences to a terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    line = line.encode(encoding, errors="replace").decode(encoding)
    return "".join(character if character.isprintable() else "?" for character in line)
