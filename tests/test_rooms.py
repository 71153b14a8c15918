"""Each sub-package of the engine, formats and terminology is entered through its `__init__`."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]


def dotted(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def test_nothing_reaches_into_another_room():
    packages = ("engine", "formats", "terminology")
    rooms = [dotted(path.parent) for name in packages for path in ROOT.glob(f"coding_app/{name}/*/__init__.py")]
    reaches = [
        f"{dotted(path)} imports {node.module}"
        for path in ROOT.glob("coding_app/**/*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.count(".") > 2
        for room in rooms
        if node.module.startswith(f"{room}.") and not dotted(path).startswith(f"{room}.")
    ]
    assert len(rooms) > 15
    assert reaches == []
