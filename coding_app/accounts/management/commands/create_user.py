import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from coding_app.accounts.models import Role
from coding_app.accounts.services import create_user, random_password
from coding_app.common.errors import InputError
from coding_app.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Create a user. At a terminal it asks for a password; elsewhere it prints a random one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=Role.values, required=True)
        source = parser.add_mutually_exclusive_group()
        source.add_argument("--no-password", action="store_true", help="for API tokens or single sign-on only")
        source.add_argument("--password-stdin", action="store_true", help="read the password from standard input")

    def handle(self, *, name: str, role: str, no_password: bool, password_stdin: bool, **_: Any) -> None:
        password = generated = None
        if password_stdin:
            password = sys.stdin.readline().rstrip("\r\n")
        elif not no_password and sys.stdin.isatty():
            password = getpass("Password: ")
            if getpass("Password again: ") != password:
                raise InputError("The two passwords differ.")
        elif not no_password:
            password = generated = random_password()
        create_user(actor=None, username=name, role=role, password=password)
        self.stdout.write(f"Created the {role} {name}.")
        if generated:
            self.stdout.write(f"Password: {generated}")
