"""Reads the environment strictly, so that a mistyped setting stops the start instead of being ignored."""

import difflib
import ipaddress
import os
import re
import secrets
import stat
import zoneinfo
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from coding_app.common.errors import InputError
from coding_app.terminology import CODE_SYSTEMS

VARIABLES = (
    "CODER_BROKER",
    "CODER_CACHE_DIR",
    "CODER_CODE_SYSTEM",
    "CODER_DATA_DIR",
    "CODER_ENCODER",
    "CODER_IDLE_MINUTES",
    "CODER_JOB_TIMEOUT_SECONDS",
    "CODER_LOCKOUT_ATTEMPTS",
    "CODER_LOCKOUT_MINUTES",
    "CODER_LOG_FORMAT",
    "CODER_LOG_LEVEL",
    "CODER_METRICS_TOKEN",
    "CODER_PUBLIC_URL",
    "CODER_SECRET_KEY",
    "CODER_SSO_HEADER",
    "CODER_SSO_SECRET",
    "CODER_TIME_ZONE",
)


class SettingError(InputError):
    """An environment variable is mistyped or unsafe. The message never repeats a secret."""


def refuse_misspelt_names() -> None:
    """Other programs use the CODER_ prefix too, so only a near miss of one of our names is refused."""
    ours = {name.removeprefix("CODER_"): name for name in (*VARIABLES, "DATABASE_URL", "REDIS_URL")}
    for name in os.environ:
        if name.startswith("CODER_") and name not in VARIABLES:
            for meant in difflib.get_close_matches(name.removeprefix("CODER_").upper(), ours, n=1, cutoff=0.8):
                raise SettingError(f"{name} is not a setting. Did you mean {ours[meant]}?")


def choice(name: str, allowed: Sequence[str]) -> str:
    """One of `allowed`; the first is the default."""
    value = os.environ.get(name) or allowed[0]
    if value.lower() not in allowed:
        raise SettingError(f"{name} is {value!r}, but must be one of: {', '.join(allowed)}.")
    return value.lower()


def whole_number(name: str, *, default: int, least: int, most: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or not least <= int(value) <= most:
        raise SettingError(f"{name} is {value!r}, but must be a whole number from {least} to {most}.")
    return int(value)


def code_system() -> str:
    return choice("CODER_CODE_SYSTEM", CODE_SYSTEMS)


def encoder() -> str:
    """A name on the model hub, or a folder. Empty for the default. Only `fetch_references` reads it."""
    return os.environ.get("CODER_ENCODER", "").strip()


def time_zone() -> str:
    name = os.environ.get("CODER_TIME_ZONE") or "UTC"
    try:
        zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise SettingError(f"CODER_TIME_ZONE is {name!r}, but must be a zone such as America/New_York.") from None
    return name


def url(name: str, schemes: Sequence[str]) -> SplitResult | None:
    value = os.environ.get(name)
    if not value:
        return None
    try:
        parts = urlsplit(value)
        parts.port  # noqa: B018 - raises if it is not a number
    except ValueError:
        raise SettingError(f"{name} is not a valid URL. Percent-encode any special characters in it.") from None
    if parts.scheme not in schemes:
        raise SettingError(f"{name} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}.")
    return parts


def public_url() -> SplitResult | None:
    """The address of the TLS proxy in front of the site. Plain HTTP is refused: notes would cross the network."""
    parts = url("CODER_PUBLIC_URL", ["https"])
    if parts and (parts.path.strip("/") or parts.query or parts.username or not _is_host(parts.hostname or "")):
        raise SettingError("CODER_PUBLIC_URL must name one host and no path, as in https://coder.example.org.")
    return parts


def _is_host(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).version == 4
    except ValueError:
        return re.fullmatch(r"[a-z0-9][a-z0-9.-]*", name) is not None


def secret(name: str, *, length: int) -> str:
    value = os.environ.get(name, "")
    if value and (len(value) < length or len(set(value)) < 8):
        raise SettingError(f"{name} is too weak. Use at least {length} random characters.")
    return value


def make_private(folder: Path) -> Path:
    """Close an existing folder to other users, unless it is plainly not ours alone, as /tmp is not."""
    status = folder.stat()
    if status.st_mode & 0o077:
        if status.st_uid != os.geteuid() or status.st_mode & stat.S_ISVTX:
            raise SettingError(f"Other users can read {folder}. Set CODER_DATA_DIR to a folder of your own.")
        folder.chmod(0o700)
    return folder


def secret_key(folder: Path) -> str:
    """The configured key, or else one that is generated once and kept in the data folder."""
    from filelock import FileLock

    from coding_app.common.paths import replacing

    if configured := secret("CODER_SECRET_KEY", length=50):
        return configured
    path = folder / "secret_key"
    if not path.exists():
        with FileLock(folder / "secret_key.lock"):
            if not path.exists():
                with replacing(path) as stream:
                    stream.write(secrets.token_urlsafe(48).encode())
    return path.read_text().strip()


def single_sign_on() -> tuple[str, str]:
    """The header that names the user, and the secret by which the proxy proves that it wrote that header."""
    header, proof = os.environ.get("CODER_SSO_HEADER", ""), secret("CODER_SSO_SECRET", length=32)
    if header and not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", header):
        raise SettingError("CODER_SSO_HEADER must be a header's name, with hyphens, as in X-Remote-User.")
    if header and not (proof and public_url()):
        raise SettingError(
            "CODER_SSO_HEADER needs CODER_PUBLIC_URL and CODER_SSO_SECRET, or anyone could send the header."
        )
    return header, proof


def database(folder: Path) -> dict[str, Any]:
    import importlib.util

    import dj_database_url

    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(folder / "coder.sqlite3")}
    if url("DATABASE_URL", ["postgresql", "postgres", "sqlite"]):
        config = dict(dj_database_url.parse(os.environ["DATABASE_URL"]))
        if config["NAME"] in ("", ":memory:"):
            raise SettingError("DATABASE_URL must name a database.")
    if config["ENGINE"].endswith("sqlite3"):
        # IMMEDIATE makes a writer wait for its turn at BEGIN; otherwise it would fail on its first write.
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            # Every write empties the other connections' page caches, so reads go through a shared memory map.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; "
            f"PRAGMA mmap_size={2**31 - 2**16}",
        }
    elif importlib.util.find_spec("psycopg") is None:
        raise SettingError("DATABASE_URL names PostgreSQL, which needs the package's `postgres` extra.")
    else:
        config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
    return {**config, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
