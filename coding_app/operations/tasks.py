import shutil
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from coding_app.accounts.once import forget_old_receipts
from coding_app.jobs.kinds import periodic

ABANDONED_AFTER_SECONDS = 24 * 3600


@periodic("operations.tidy", seconds=3600)
def tidy() -> None:
    """Remove expired sessions and receipts, and what a process was writing when it was killed."""
    call_command("clearsessions")
    forget_old_receipts()
    for leftover in [*settings.SCRATCH_DIR.glob("tmp*"), *Path(settings.MEDIA_ROOT).glob("**/.partial-*")]:
        with suppress(FileNotFoundError):  # One that is still in use may go at any moment.
            if time.time() - leftover.stat().st_mtime < ABANDONED_AFTER_SECONDS:
                continue
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink()
