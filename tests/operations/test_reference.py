"""docs/reference.md promises the public surface, so it must match the code."""

import re
from pathlib import Path

from django.core.management import get_commands
from django.urls import resolve

import sampler
from coding_app.config.environment import VARIABLES

REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()


def test_every_command_setting_and_export_is_listed():
    commands = [name for name, app in get_commands().items() if app.startswith("coding_app")]
    assert [name for name in [*commands, *sampler.__all__] if not re.search(rf"`{name}\b", REFERENCE)] == []
    assert set(re.findall(r"CODER_[A-Z_]+", REFERENCE)) == set(VARIABLES)


def test_every_listed_route_exists():
    routes = re.findall(r"`(/[\w/-]*)`", REFERENCE)
    assert len(routes) > 15 and all(resolve(route.replace("NUMBER", "1")) for route in routes)
