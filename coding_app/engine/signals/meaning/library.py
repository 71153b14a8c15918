"""Where sentence encoders are kept once `fetch_references` has installed them.

Each has a folder named after its hash, so a model that was trained with an earlier one goes on working.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from coding_app.common.errors import InputError
from coding_app.common.paths import cache_dir, replacing

WEIGHTS, TOKENIZER = "model.onnx", "tokenizer.json"
DIGEST_LENGTH = 16


class MissingEncoderError(InputError):
    """A model needs an encoder that this machine lacks."""


@dataclass(frozen=True)
class EncoderId:
    """The name is for people. The digest, of the weights and the tokenizer, says which encoder it is."""

    name: str
    digest: str

    def __post_init__(self) -> None:
        if not self.digest.isalnum():  # It comes from a model file, and becomes part of a path.
            raise ValueError("an encoder's digest is a hash")

    @property
    def folder(self) -> Path:
        return _shelf() / self.digest

    def is_present(self) -> bool:
        return (self.folder / WEIGHTS).is_file() and (self.folder / TOKENIZER).is_file()

    def is_intact(self) -> bool:
        return self.is_present() and encoder_digest(self.folder / WEIGHTS, self.folder / TOKENIZER) == self.digest

    def require(self) -> None:
        if not self.is_present():
            raise self.error("is not installed")

    def error(self, fault: str) -> MissingEncoderError:
        return MissingEncoderError(
            f"This model needs the sentence encoder {self.name[:100]} ({self.digest[:DIGEST_LENGTH]}), which {fault}. "
            "Run fetch_references, with CODER_ENCODER naming that encoder if it is not the default."
        )


def encoder_digest(weights: Path, tokenizer: Path) -> str:
    digest = hashlib.sha256()
    for path in (weights, tokenizer):
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:DIGEST_LENGTH]


def installed_encoder() -> EncoderId | None:
    """The one that new models use."""
    try:
        encoder = EncoderId(**json.loads(_choice().read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return encoder if encoder.is_present() else None


def install_encoder(name: str, weights: Path, tokenizer: Path) -> EncoderId:
    """Copy an encoder's two files in, and then make it the one that new models use."""
    encoder = EncoderId(name, encoder_digest(weights, tokenizer))
    if not encoder.is_intact():
        encoder.folder.mkdir(parents=True, exist_ok=True)
        for source, file_name in ((weights, WEIGHTS), (tokenizer, TOKENIZER)):
            with replacing(encoder.folder / file_name) as stream:
                stream.write(source.read_bytes())
    with replacing(_choice()) as stream:
        stream.write(json.dumps(asdict(encoder)).encode())
    return encoder


def _shelf() -> Path:
    return cache_dir() / "references" / "encoders"


def _choice() -> Path:
    return _shelf() / "current.json"
