"""A model as one versioned file.

The names of the fields of `Model`, and of all that it holds, are the format. So are the meaning of each ranker
feature and the rules of `reading.tokens` and `wording.terms`: a change to one needs a new version, of the file or
of its signal, and a step in `upgrades`. A new signal needs neither.
"""

import zipfile
import zlib
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from coding_app.common.errors import InputError
from coding_app.engine.archive import NamedKinds, read_archive, read_header, write_archive
from coding_app.engine.models.model import Model
from coding_app.engine.models.upgrades import upgrade_model
from coding_app.engine.signals import SIGNALS, MeaningSignal, Resources, States

FORMAT = "hslda-coder-model"
FORMAT_VERSION = 2
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class CorruptModelError(InputError):
    """The file is damaged, or is not a model."""


class IncompatibleModelError(InputError):
    """The file is a model from a newer version."""


def save_model(model: Model, path: Path) -> None:
    versions = {name: SIGNALS[name].version for name in model.signals}
    header = {"format": FORMAT, "version": FORMAT_VERSION, "signals": versions}
    if encoder := _encoder_of(model):
        header["encoder"] = encoder  # So that what it needs is known without reading it all.
    write_archive(model, Path(path), header)


def _encoder_of(model: Model) -> dict[str, str] | None:
    meaning = model.signals.get(MeaningSignal.name)
    return asdict(meaning.encoder) if meaning else None


def signal_kinds() -> NamedKinds:
    return {
        Resources: {name: signal.resources_kind for name, signal in SIGNALS.items()},
        States: {name: signal.state_kind for name, signal in SIGNALS.items()},
    }


def load_model(source: Path | str | BinaryIO) -> Model:
    if isinstance(source, Path | str):
        with Path(source).open("rb") as stream:
            return load_model(stream)
    name = Path(str(getattr(source, "name", None) or "The file")).name
    try:
        header = read_header(source)
        if header["format"] != FORMAT:
            raise ValueError("it is another kind of archive")
        _refuse_if_newer(name, header)
        model = read_archive(Model, source, signal_kinds(), partial(upgrade_model, version=header["version"]))
        _check(model)
        if header.get("encoder") != _encoder_of(model):
            raise ValueError("the header names another encoder")
    except (*_DAMAGE, OSError, MemoryError) as error:
        raise CorruptModelError(f"{name} is corrupt, or is not a model file. Copy it again, or retrain.") from error
    return model


def _refuse_if_newer(name: str, header: dict[str, Any]) -> None:
    if header["version"] > FORMAT_VERSION:
        raise IncompatibleModelError(
            f"{name} is a model of format {header['version']}, from a newer version of HSLDA Coder. "
            f"This version reads format {FORMAT_VERSION}: upgrade the program."
        )
    for signal, version in header.get("signals", {}).items():
        if signal not in SIGNALS or version > SIGNALS[signal].version:
            raise IncompatibleModelError(
                f"{name} needs version {version} of the signal {signal[:40]!r}, from a newer version of HSLDA Coder: "
                "upgrade the program."
            )


def _check(model: Model) -> None:
    """The parts must describe one tree and one vocabulary, or scoring would fail later and less clearly."""
    size = len(model.system)
    for fit in (model.fit, *model.folds):
        agrees = np.array_equal(fit.posterior.parents, model.system.parents) and len(fit.code_counts) == size
        if not agrees or fit.posterior.topic_words.shape[1] != len(model.vocabulary):
            raise ValueError("the topics belong to another tree or vocabulary")
        for name, resources in model.signals.items():
            if not SIGNALS[name].agrees_with(resources, fit.states.get(name), size, len(model.vocabulary)):
                raise ValueError(f"the signal {name} belongs to another tree or vocabulary")
    if model.settings.uses_signals != bool(model.signals):
        raise ValueError("the signals are missing")
