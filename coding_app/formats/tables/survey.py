"""What a table is, judged from its header, its first rows and the user's choices."""

import re
from functools import cache
from itertools import zip_longest
from typing import Any

from coding_app.common.decoding import storable
from coding_app.common.errors import FormatError
from coding_app.formats.files import ReaderContext, TableSummary
from coding_app.formats.tables.columns import MAYBE_CODES, Role, could_hold_text, icd_version, plain, recognise
from coding_app.formats.tables.rows import Row, cell_text, entries_of
from coding_app.formats.values import MISSING
from coding_app.terminology.parsing import parse_code_list

KEYS = {Role.ID, Role.ENCOUNTER, Role.PATIENT}
FACTS = {Role.AGE, Role.SEX, Role.BIRTH_DATE, Role.DISCHARGE_DATE}
PROCEDURE = re.compile(r"procedure|(?<![a-z])(procs?|px|pr|pcs|prcdr|cpt)(?![a-z])")


class Survey:
    def __init__(self, name: str, sample: list[Row], context: ReaderContext) -> None:
        self._system = context.system
        self._chosen = {**context.choices.columns.get("*", {}), **context.choices.columns.get(name, {})}
        self._cells: dict[str, list[Any]] = {}
        for row in sample:
            for column, cell in zip_longest(row.header, row.cells[: len(row.header)]):
                self._cells.setdefault(column, []).extend([cell] if cell else [])
        self._holds_codes = cache(self._cells_are_codes)
        headers = dict.fromkeys(row.header for row in sample)
        self._roles = {column: role for header in headers for column, role in self.roles(header).items()}
        self.found = set(self._roles.values())
        examples = {
            column: storable(", ".join(map(cell_text, entries_of(cells[:1]))))[:80]
            for column, cells in self._cells.items()
        }
        self.summary = TableSummary(name, {column: str(role) for column, role in self._roles.items()}, examples)

        code_columns = [column for column, role in self._roles.items() if role == Role.CODES]
        self._codes = self._entries(code_columns)
        versions = {icd_version(column) for column in code_columns if column not in self._chosen}
        self._header_version = versions.pop() if len(versions) == 1 else ""
        initials = {code[:1].upper() for code in self._codes if re.match(r"\w\d", code)}
        self._looks_like_icd10 = bool(initials - {"E", "V"}) and not any(map(str.isdigit, initials))

    def roles(self, header: tuple[str, ...]) -> dict[str, Role]:
        roles = dict(zip(header, recognise(header), strict=True))
        chosen = {name: Role(self._chosen[name]) for name in header if name in self._chosen}
        code_columns = [name for name, role in roles.items() if role == Role.CODES]
        has_own_version = any(icd_version(name) and icd_version(name) in self._system.name for name in code_columns)
        for name, role in roles.items():
            if role != Role.CODES:
                is_unused = role in chosen.values()
            elif MAYBE_CODES.fullmatch(plain(name)):
                is_unused = not self._holds_codes(name)
            else:
                is_unused = has_own_version and icd_version(name) not in self._system.name
            roles[name] = Role.IGNORED if is_unused else role
        return roles | chosen

    def version_of(self, code: str) -> str:
        """The ICD revision of a code that could be of either, such as E872, if the table shows it."""
        if not re.match(r"[EeVv]\d{3}", code) or "." in code:
            return ""
        return self._header_version or ("10" if self._looks_like_icd10 else "")

    def is_switched_off(self) -> bool:
        return self.found <= {Role.IGNORED} and bool(self._chosen.keys() & self._roles.keys())

    def check(self) -> list[str]:
        """Refuses a table that is of no use. Returns remarks on one that is."""
        unused = [name for name, role in self._roles.items() if role == Role.IGNORED and name not in self._chosen]
        prose = self._entries([name for name in unused if not re.search("desc|title|comment", plain(name))])
        adds_to_notes = self.found & KEYS and self.found & (FACTS | {Role.CODES})
        if Role.TEXT not in self.found and (not adds_to_notes or any(len(cell) > 300 for cell in prose)):
            self.summary.usable = False
            # A row of data may have been taken for the header, and note text must not enter a message.
            names = ", ".join(name for name in list(self._roles)[:30] if len(name) < 30 and name.count(" ") < 3)
            raise FormatError(
                f"No column of notes, or of codes with their encounter, is recognised among: {names}. "
                "Name the columns id, text and codes, or pick them in the preview of a bulk import."
            )
        remarks = []
        for name in unused:
            if could_hold_text(name):
                remarks.append(f'The column "{name}" is not read: the note is taken from another.')
            elif icd_version(name) or self._seems_to_hold_codes(name):
                remarks.append(f'The column "{name}" is not read, but seems to hold codes.')
        if Role.TEXT in self.found and not self.found & KEYS:
            remarks.append("No id column is recognised, so charts are named after the file and the row.")
        return remarks

    def procedures(self) -> list[str]:
        return self._codes or self._entries([name for name in self._roles if PROCEDURE.search(name.lower())])

    def holds_procedures(self) -> bool:
        """MIMIC's procedure and diagnosis tables have the same header, so the name or the codes must tell."""
        if Role.TEXT in self.found or Role.CODES in self._chosen.values() or self._system.scheme.has_free_labels:
            return False
        if Role.CODES not in self.found:
            codes = self.procedures()
            return bool(codes) and max(map(len, codes)) < 9 and not self.found & FACTS
        name = self.summary.name.rpartition("/")[2].lower()
        if PROCEDURE.search(name) and not re.search("diag|dx", name):
            return True
        nine = {code for code in self._codes if not re.fullmatch(r"[0-9A-Z]{7}", code)}  # Less any ICD-10-PCS codes.
        if not self._system.scheme.has_numeric_codes or not all(re.fullmatch(r"\d\d\.?\d\d?", code) for code in nine):
            return False
        strangers = [code for code in nine if self._system.normalise(code) not in self._system]
        return len(strangers) >= max(3, len(nine) / 4)

    def _entries(self, columns: list[str]) -> list[str]:
        written = (cell_text(entry).strip() for name in columns for entry in entries_of(self._cells.get(name, [])))
        return [entry for entry in written if entry.lower() not in MISSING]

    def _cells_are_codes(self, column: str) -> bool:
        entries = self._entries([column])
        with_digits = sum(bool(re.search(r"\d\d", entry[:300])) for entry in entries)
        return self._system.scheme.has_free_labels or with_digits >= len(entries) / 2

    def _seems_to_hold_codes(self, column: str) -> bool:
        dotted = [entry[:300] for entry in self._entries([column]) if re.match(r"\w\d\d+\.\d", entry)]
        codes = parse_code_list(dotted, self._system).codes
        return sum(code in self._system for code in codes) > 0.8 * len(codes)
