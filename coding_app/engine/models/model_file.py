"""A model as one versioned file.

The names of the fields of `Model`, and of all that it holds, are the format. So are the meaning of each ranker
feature and the rules of `text` and `wording.terms`: a change to one needs a new version, and a way to read the old.
"""

import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np

from coding_app.common.errors import InputError
from coding_app.engine.archive import read_archive, read_header, write_archive
from coding_app.engine.models.model import Model

FORMAT = "hslda-coder-model"
FORMAT_VERSION = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class CorruptModelError(InputError):
    """The file is damaged, or is not a model."""


class IncompatibleModelError(InputError):
    """The file is a model from a newer version."""


def save_model(model: Model, path: Path) -> None:
    write_archive(model, Path(path), {"format": FORMAT, "version": FORMAT_VERSION})


def load_model(source: Path | str | BinaryIO) -> Model:
    if isinstance(source, Path | str):
        with Path(source).open("rb") as stream:
            return load_model(stream)
    name = Path(str(getattr(source, "name", None) or "The file")).name
    try:
        header = read_header(source)
        if header["format"] != FORMAT:
            raise ValueError("it is another kind of archive")
        if header["version"] > FORMAT_VERSION:
            raise IncompatibleModelError(
                f"{name} is a model of format {header['version']}, from a newer version of HSLDA Coder. "
                f"This version reads format {FORMAT_VERSION}: upgrade the program."
            )
        model = read_archive(Model, source)
        _check(model)
    except (*_DAMAGE, OSError, MemoryError) as error:
        raise CorruptModelError(f"{name} is corrupt, or is not a model file. Copy it again, or retrain.") from error
    return model


def _check(model: Model) -> None:
    """The parts must describe one tree and one vocabulary, or scoring would fail later and less clearly."""
    size = len(model.system)
    for fit in (model.fit, *model.folds):
        agrees = np.array_equal(fit.posterior.parents, model.system.parents) and len(fit.code_counts) == size
        if not agrees or fit.posterior.topic_words.shape[1] != len(model.vocabulary):
            raise ValueError("the topics belong to another tree or vocabulary")
        if fit.words and (len(fit.words.starts) != len(model.vocabulary) + 1 or np.any(fit.words.nodes >= size)):
            raise ValueError("the word model belongs to another tree or vocabulary")
    if (model.method == "full") != bool(model.lexicon and model.wording_ranker):
        raise ValueError("the wording is missing")
    if model.lexicon and (len(model.lexicon.title_terms) != size or np.any(model.lexicon.entry_nodes >= size)):
        raise ValueError("the wording belongs to another tree")
