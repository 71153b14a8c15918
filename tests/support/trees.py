"""Small parts of a code system, for tests of workflow: training and scoring take time in proportion to the tree."""

from functools import cache

from coding_app.demo.generator import generate_charts
from coding_app.terminology import CodeSystem, load_code_system
from coding_app.terminology.systems.table import entries

NEVER_GENERATED = ("001.9", "084.6", "780.6", "274.9")


def part_of(system_name, codes):
    """These codes, with all that is above them."""
    whole = load_code_system(system_name)
    kept = {ancestor for code in codes for ancestor in whole.path(code)}
    return CodeSystem.from_entries(whole.scheme, [entry for entry in entries(system_name) if entry.code in kept])


@cache
def small_tree():
    """Enough of ICD-9-CM for the synthetic charts."""
    return part_of("icd9cm", {*NEVER_GENERATED, *(code for case in generate_charts(400) for code in case.codes)})
