"""The rules' own data, as one code system needs it."""

import re
from functools import cache

from coding_app.common.word_lists import read_rows
from coding_app.terminology.code_ranges import CodeRanges

COLUMNS = ("icd9cm", "icd10cm")  # Of each file in `data`. Guidelines are for these systems alone.
# A level that falls, or a fall that is only feared, is no accident. A height is no level.
_FELL = (
    r"\b(?:fell|fall|falls|fallen|falling)\b"
    r"(?! (?:\w+ly )?(?:to|by|from|below|under) (?:about |around )?"
    r"(?:normal|baseline|\d(?![\d.]*[- ]?(?:feet|foot|ft|met|m\b|stor|step|stair))))"
    r"(?! (?:asleep|ill|within|risk|precautions?|prevention)\b)"
)
_WORDS = {"{fell}": _FELL, "{crash}": "(?:accident|collision|crash)"}


class Tables:
    def __init__(self, system_name: str) -> None:
        column = COLUMNS.index(system_name)
        self.sources = {rule: sections[column] for rule, *sections in read_rows(__package__, "rules.txt")}
        self.codes = {role: codes[column].strip("-") for role, *codes in read_rows(__package__, "codes.txt")}
        self.ranges = {role: CodeRanges(codes) for role, codes in self.codes.items()}
        self.broader = [(whole, parts.split(";")) for whole, parts in read_rows(__package__, "broader.txt")]
        self.mechanisms = [(row[column], _pattern(row[-1])) for row in read_rows(__package__, "mechanisms.txt", 3)]


tables_for = cache(Tables)


def _pattern(written: str) -> re.Pattern[str]:
    for name, meaning in _WORDS.items():
        written = written.replace(name, meaning)
    return re.compile(written, re.IGNORECASE)
