"""Installing the sentence encoder, from a folder or from the model hub."""

import logging
import os
import re
import tempfile
from pathlib import Path

from coding_app.common.errors import InputError
from coding_app.engine.signals import Encoder, encoder_digest, install_encoder, installed_encoder
from coding_app.operations.references.books import TIMEOUT_SECONDS, UNCHANGED

DEFAULT = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_DIGEST = "80f4ac48976a8863"
# Where the weights may be, in order of preference.
WEIGHT_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
NO_FILES = f"has no {TOKENIZER_FILE} with an ONNX model beside it"


def fetch_encoder(setting: str, folder: Path | None) -> str:
    """`setting` is a folder, a name on the hub, or empty. If it is empty, an encoder in `folder` comes first."""
    named_folder = Path(setting).expanduser()
    if setting and named_folder.is_dir():
        if not _weights_in(named_folder):
            raise InputError(f"{named_folder} {NO_FILES}")
        return _install(named_folder.resolve().name, named_folder)
    if not setting and folder and (holder := _holder_in(folder)):
        return _install(holder.resolve().name, holder)

    name = setting or DEFAULT
    if not HUB_NAME.fullmatch(name):
        raise InputError("CODER_ENCODER is neither a folder nor a name on the model hub, such as OWNER/MODEL")
    # With no setting, one that came from a folder is as good as the default.
    installed = installed_encoder()
    if installed and setting in ("", installed.name) and installed.is_intact():
        return UNCHANGED
    with tempfile.TemporaryDirectory(prefix="hslda-coder-") as downloads:
        _download(name, Path(downloads))
        return _install(name, Path(downloads))


def _weights_in(folder: Path) -> Path | None:
    if not (folder / TOKENIZER_FILE).is_file():
        return None
    return next((folder / name for name in WEIGHT_FILES if (folder / name).is_file()), None)


def _holder_in(folder: Path) -> Path | None:
    """The folder itself, or one directly inside it."""
    return next((each for each in (folder, *sorted(folder.iterdir())) if _weights_in(each)), None)


def _install(name: str, folder: Path) -> str:
    weights, tokenizer = _weights_in(folder), folder / TOKENIZER_FILE
    if weights is None:
        raise InputError(f"{name} {NO_FILES}")
    digest = encoder_digest(weights, tokenizer)
    if name == DEFAULT and digest != DEFAULT_DIGEST:
        raise InputError("the download does not have the right checksum")
    installed = installed_encoder()
    if installed and installed.digest == digest and installed.is_intact():
        return UNCHANGED
    try:
        Encoder(weights, tokenizer).vector("heart failure")
    except Exception as error:  # Neither library's errors have a base class of their own.
        raise InputError(f"{name} cannot be run as a sentence encoder") from error
    install_encoder(DEFAULT if digest == DEFAULT_DIGEST else name, weights, tokenizer)
    return f"installed {name}, hash {digest}"


def _download(name: str, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # A failure is told once, by the caller.
    revision = DEFAULT_REVISION if name == DEFAULT else None

    def get(file_name: str) -> bool:
        try:
            # This fails at once where there is no network. A download would try again for half a minute.
            get_hf_file_metadata(hf_hub_url(name, file_name, revision=revision), timeout=TIMEOUT_SECONDS)
            hf_hub_download(name, file_name, revision=revision, local_dir=folder)
        except RemoteEntryNotFoundError:
            return False
        except Exception as error:  # The client passes on the errors of whichever HTTP library it uses.
            raise InputError(f"the model hub cannot be reached, or does not offer {name}") from error
        return True

    if get(TOKENIZER_FILE):
        any(map(get, WEIGHT_FILES))
