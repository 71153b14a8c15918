from argparse import ArgumentParser
from typing import Any

from coding_app.accounts import totp
from coding_app.accounts.services import find_user, reset_password
from coding_app.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Give a user a temporary password and lift any lockout. For when no admin can sign in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--remove-two-step", action="store_true", help="also turn off the authenticator code")

    def handle(self, *, name: str, remove_two_step: bool, **_: Any) -> None:
        user = find_user(name)
        if remove_two_step:
            totp.disable(actor=None, user=user)
        self.stdout.write(f"Temporary password: {reset_password(actor=None, user=user)}")
