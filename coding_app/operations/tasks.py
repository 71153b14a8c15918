import time
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from coding_app.jobs.kinds import periodic

ABANDONED_AFTER_SECONDS = 24 * 3600


@periodic("operations.tidy", seconds=3600)
def tidy() -> None:
    """Remove expired sessions, and what a process was writing when it was killed."""
    call_command("clearsessions")
    for leftover in [*settings.SCRATCH_DIR.glob("tmp*"), *Path(settings.MEDIA_ROOT).glob("**/.partial-*")]:
        if leftover.is_file() and time.time() - leftover.stat().st_mtime > ABANDONED_AFTER_SECONDS:
            leftover.unlink(missing_ok=True)
