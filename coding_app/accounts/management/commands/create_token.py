from argparse import ArgumentParser
from typing import Any

from coding_app.accounts.services import find_user
from coding_app.accounts.tokens import create_token
from coding_app.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Print a new API token for a user. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the user whom the token acts as")
        parser.add_argument("--label", default="Made at the terminal", help="what the token is for")

    def handle(self, *, name: str, label: str, **_: Any) -> None:
        self.stdout.write(create_token(actor=None, owner=find_user(name), name=label))
