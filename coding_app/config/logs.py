"""Log formats. An exception's message may quote a note, so only its type and its stack are ever written."""

import json
import logging
import os
import traceback
from datetime import UTC, datetime
from typing import Any


def _safe_detail(error: BaseException) -> str:
    """What can be said of an exception without repeating any data."""
    if isinstance(error, ImportError) or getattr(error, "is_safe_to_log", False):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""


def _stack(error: BaseException) -> list[str]:
    lines: list[str] = []
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        lines.append(f"{type(cause).__module__}.{type(cause).__qualname__} {_safe_detail(cause)}".strip())
        lines += [f"  {f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(cause.__traceback__)]
        cause = cause.__cause__ or cause.__context__
    return lines


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    error = record.exc_info[1] if record.exc_info else None
    # A library that logs an exception often puts its text in the message's arguments too.
    trusted = error is None or record.name.startswith(("coding_app", "django.request"))
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "process": record.process,
        "message": record.getMessage() if trusted else str(record.msg) if record.args else "Exception",
        **getattr(record, "fields", {}),
    }
    if error is not None:
        entry["exception"] = _stack(error)
    return entry


def has_exception(record: logging.LogRecord) -> bool:
    """Django logs every 503 as an error, even that of /healthz while the site starts."""
    return record.exc_info is not None


class JsonFormatter(logging.Formatter):
    """One object a line. Pass more keys as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        stack = entry.pop("exception", [])
        head = [str(entry.pop(key)) for key in ("time", "level", "logger", "message")]
        return "\n".join([" ".join([*head, *(f"{key}={value}" for key, value in entry.items())]), *stack])
