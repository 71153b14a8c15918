"""Dataclasses of arrays as one ZIP file of JSON and .npy members. Nothing in it is ever executed."""

import dataclasses
import json
import types
import typing
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from coding_app.common.paths import replacing
from coding_app.terminology import CodeSystem
from coding_app.terminology.systems import SCHEMES
from sampler import Posterior

Stored = TypeVar("Stored")
HEADER = "header.json"
CONTENT = "content.json"
MOST_BYTES = 8 * 2**30


class Named(dict[str, Any]):
    """Dataclasses by name. Whoever reads the archive says which class each name stands for."""


NamedKinds = Mapping[type[Named], Mapping[str, Any]]


def write_archive(value: object, path: Path, header: dict[str, Any] | None = None) -> None:
    arrays: list[np.ndarray] = []
    content = _flatten(value, arrays)
    with replacing(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        # Opened by name, members carry no date, so equal content gives equal bytes.
        for name, part in ((HEADER, header or {}), (CONTENT, content)):
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(json.dumps(part).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_header(source: Path | BinaryIO) -> Any:
    with zipfile.ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"it would unpack to more than {MOST_BYTES >> 30} GB")
        return json.loads(archive.read(HEADER))


def read_archive(
    kind: type[Stored],
    source: Path | BinaryIO,
    named: NamedKinds | None = None,
    upgrade: Callable[[Any], Any] = lambda content: content,
) -> Stored:
    """`upgrade` is given the JSON, in which an array is a number, and may rearrange it."""
    with zipfile.ZipFile(source) as archive:
        content = upgrade(json.loads(archive.read(CONTENT)))
        return _restore(kind, content, archive, named or {})


def _flatten(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return len(arrays) - 1
    if isinstance(value, Posterior):
        return {name: _flatten(array, arrays) for name, array in value.to_arrays().items()}
    if isinstance(value, CodeSystem):
        return [value.name, value.codes, value.titles, _flatten(value.parents, arrays)]
    if dataclasses.is_dataclass(value):
        return {part.name: _flatten(getattr(value, part.name), arrays) for part in dataclasses.fields(value)}
    if isinstance(value, Named):
        return {name: _flatten(part, arrays) for name, part in value.items()}
    if isinstance(value, list) and value and dataclasses.is_dataclass(value[0]):
        return [_flatten(item, arrays) for item in value]
    return value


def _restore(kind: Any, stored: Any, archive: zipfile.ZipFile, named: NamedKinds) -> Any:
    def restore(inner_kind: Any, part: Any) -> Any:
        return _restore(inner_kind, part, archive, named)

    if kind is None and stored is None:
        return None
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if stored is None else restore(arguments[0], stored)
    if origin is np.ndarray:
        with archive.open(f"{int(stored)}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # The checksum is compared at the member's end.
            return array
    if kind in named:
        return kind({name: restore(named[kind][name], part) for name, part in stored.items()})
    if kind is Posterior:
        return Posterior.from_arrays({name: restore(np.ndarray, number) for name, number in stored.items()})
    if kind is CodeSystem:
        name, codes, titles, parents = stored
        return CodeSystem(SCHEMES[name], codes, titles, restore(np.ndarray, parents))
    if dataclasses.is_dataclass(kind):
        kinds = typing.get_type_hints(kind)
        return origin(**{name: restore(kinds[name], part) for name, part in stored.items()})
    if origin is list and dataclasses.is_dataclass(arguments[0]):
        return [restore(arguments[0], item) for item in stored]
    if not isinstance(stored, (int, float) if kind is float else origin):
        raise ValueError(f"a {type(stored).__name__} stands where a {origin.__name__} belongs")
    return stored
