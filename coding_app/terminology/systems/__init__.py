"""A module for each code system, found through one table."""

from coding_app.terminology.systems.custom import read_hierarchy
from coding_app.terminology.systems.shapes import ICD9_SHAPE, ICD10_SHAPE
from coding_app.terminology.systems.table import (
    CODE_SET_SOURCES,
    CODE_SYSTEMS,
    SCHEMES,
    entries,
    equivalences,
    load_code_system,
    system_named,
)

__all__ = [
    "CODE_SET_SOURCES",
    "CODE_SYSTEMS",
    "ICD10_SHAPE",
    "ICD9_SHAPE",
    "SCHEMES",
    "entries",
    "equivalences",
    "load_code_system",
    "read_hierarchy",
    "system_named",
]
