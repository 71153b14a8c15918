"""What all commands share: bad input ends in a message and a non-zero status, never a traceback."""

import os
import sys
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection

from coding_app.common.errors import InputError
from coding_app.common.paths import data_dir


class Command(BaseCommand):
    """A command that works on files alone."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {"--settings", "--pythonpath", "--no-color", "--force-color", "--version"}

    def prepare(self) -> None:
        """Runs before `handle`."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            self.prepare()
            return super().execute(*args, **options)
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would complain again on its last flush.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(141) from None
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None
        except InputError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            reason = error.strerror or str(error)
            raise CommandError(f"{error.filename}: {reason}" if error.filename else reason) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error


class DatabaseCommand(Command):
    """A command that needs the database, and so creates or upgrades it first."""

    def prepare(self) -> None:
        migrate()


def migrate() -> None:
    """Apply any pending migrations. Commands that start together take turns."""
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    with FileLock(data_dir() / "migrate.lock"):
        executor = MigrationExecutor(connection)
        known = executor.loader.graph.nodes
        if any(
            key not in known and key[0] in executor.loader.migrated_apps for key in executor.loader.applied_migrations
        ):
            raise InputError("This database was written by a newer version of HSLDA Coder. Upgrade the program.")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
