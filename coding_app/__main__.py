"""The `hslda-coder` command."""

import os
import sys
from pathlib import Path

from django.conf import settings
from django.core.management import execute_from_command_line, find_commands

from coding_app import __version__
from coding_app.common.errors import InputError
from coding_app.common.paths import place_kernel_cache
from coding_app.config import environment


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else ""
    if command in ("--version", "version"):  # Django would print its own.
        print(f"HSLDA Coder {__version__}")
        return
    try:
        place_kernel_cache()
        if command in find_commands(str(Path(__file__).parent / "management")):
            # These work on files alone, so they need not wait for the site's apps to load.
            settings.configure(INSTALLED_APPS=["coding_app"], USE_I18N=False, CODE_SYSTEM=environment.code_system())
        else:
            os.umask(0o077)
            os.environ["DJANGO_SETTINGS_MODULE"] = "coding_app.config.settings"
            settings.INSTALLED_APPS  # noqa: B018 - read the environment here, where a fault gets a plain message
        execute_from_command_line(["hslda-coder", *sys.argv[1:]])
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
