"""Chooses the message broker: REDIS_URL, else a private redis-server, else a queue in a SQLite file."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, urlencode

from coding_app.config import environment

LONGEST_SOCKET_PATH = 100  # The kernel's limit is 104 bytes on macOS and 108 on Linux.
CERTIFICATE_CHECKS = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")


@dataclass(frozen=True)
class Broker:
    label: str
    url: str
    socket: Path | None = None  # Where `serve` is to start a private Redis.
    file: Path | None = None  # The embedded broker's database.


def choose_broker(folder: Path) -> Broker:
    """Every process of an installation works this out alone, and they all come to the same answer."""
    embedded = environment.choice("CODER_BROKER", ["auto", "embedded"]) == "embedded"
    if address := environment.url("REDIS_URL", ["redis", "rediss", "redis+socket"]):
        if embedded:
            raise environment.SettingError("CODER_BROKER=embedded contradicts REDIS_URL. Set only one of them.")
        return Broker("Redis", _verifying(address) if address.scheme == "rediss" else os.environ["REDIS_URL"])
    if not embedded and shutil.which("redis-server"):
        socket = _socket_path(folder)
        return Broker("private Redis", f"redis+socket://{socket}", socket=socket)
    file = folder / "broker.sqlite3"
    return Broker("embedded", f"sqla+sqlite:///{file}", file=file)


def _verifying(address: SplitResult) -> str:
    """Left to itself, Celery would encrypt without checking whom it is talking to."""
    options = dict(parse_qsl(address.query))
    if options.setdefault("ssl_cert_reqs", "required") not in CERTIFICATE_CHECKS:
        raise environment.SettingError("In REDIS_URL, ssl_cert_reqs must be required, optional or none.")
    is_turned_off = options["ssl_cert_reqs"] in ("none", "CERT_NONE")
    options.setdefault("ssl_check_hostname", "false" if is_turned_off else "true")
    return address._replace(query=urlencode(options)).geturl()


def _socket_path(folder: Path) -> Path:
    beside_the_data = folder / "redis.sock"
    name = str(beside_the_data)
    if len(name) <= LONGEST_SOCKET_PATH and name.isascii() and not set(name) & set(" ?#%"):
        return beside_the_data
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    return Path("/tmp") / f"hslda-coder-{os.getuid()}-{digest}" / "redis.sock"
