"""The real settings, pointed at a scratch folder so that tests never touch an installation.

With TEST_DATABASE=postgres the test database is on a private PostgreSQL server instead of SQLite.
"""

import atexit
import os
import shutil
import tempfile
from contextlib import ExitStack

import platformdirs

from tests.support.postgres import private_postgres

_scratch = tempfile.mkdtemp(prefix="hslda-test-")
_cleanup = ExitStack()
_cleanup.callback(shutil.rmtree, _scratch, ignore_errors=True)
atexit.register(_cleanup.close)

for _name in list(os.environ):
    if _name in ("DATABASE_URL", "REDIS_URL") or (_name.startswith("CODER_") and _name != "CODER_CACHE_DIR"):
        del os.environ[_name]
os.environ["CODER_DATA_DIR"] = f"{_scratch}/data"
# It lasts, and checkouts share it: each file in it is named after all that it was derived from.
os.environ.setdefault("CODER_CACHE_DIR", platformdirs.user_cache_dir("hslda-coder-tests"))

from coding_app.config import environment  # noqa: E402
from coding_app.config.broker import Broker  # noqa: E402
from coding_app.config.settings import *  # noqa: E402, F403
from coding_app.config.settings import DATA_DIR, DATABASES  # noqa: E402

if os.environ.get("TEST_DATABASE") == "postgres":
    os.environ["DATABASE_URL"] = _cleanup.enter_context(private_postgres()).create_database()
    DATABASES["default"] = environment.database(DATA_DIR)
    del os.environ["DATABASE_URL"]
else:
    DATABASES["default"]["TEST"] = {"NAME": f"{_scratch}/test.sqlite3"}  # A file, so that threads really contend.
DATABASES["default"]["CONN_MAX_AGE"] = 0

BROKER = Broker("in-memory", "memory://")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each test client scans every static file.
