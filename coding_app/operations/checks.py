"""What `check --deploy` adds to Django's own checks. `serve` runs them whenever CODER_PUBLIC_URL is set."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

THIS_MACHINE = ("", "localhost", "127.0.0.1", "::1")
ENCRYPTING_SSL_MODES = ("require", "verify-ca", "verify-full")


@checks.register(checks.Tags.security, deploy=True)
def check_servers(**_: Any) -> list[checks.CheckMessage]:
    found: list[checks.CheckMessage] = []
    database: dict[str, Any] = settings.DATABASES["default"]
    host = database.get("HOST") or database["OPTIONS"].get("host", "")
    is_remote = host not in THIS_MACHINE and not host.startswith("/")
    if database["ENGINE"].endswith("sqlite3"):
        hint = "Set DATABASE_URL to a PostgreSQL database."
        found.append(checks.Warning("SQLite lets only one process write at a time.", hint, id="coder.W001"))
    elif is_remote and database["OPTIONS"].get("sslmode") not in ENCRYPTING_SSL_MODES:
        hint = "Add ?sslmode=verify-full to DATABASE_URL."
        found.append(checks.Error("Notes could reach the database unencrypted.", hint, id="coder.E001"))
    elif is_remote and database["OPTIONS"]["sslmode"] != "verify-full":
        hint = "Set sslmode=verify-full in DATABASE_URL."
        found.append(checks.Warning("The database's certificate is not fully checked.", hint, id="coder.W002"))
    broker = urlsplit(settings.BROKER.url)
    if (broker.hostname or "") not in THIS_MACHINE and not broker.password:
        hint = "Give Redis a password, and put it in REDIS_URL."
        found.append(checks.Error("Anyone on the network could use the broker.", hint, id="coder.E002"))
    return found
