"""Diagnosis codes as people, databases and spreadsheets write them, turned into dotted codes of one code system."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from coding_app.terminology.systems import ICD9_SHAPE, ICD10_SHAPE
from coding_app.terminology.tree import CodeSystem

_NO_CODE = {"", "-", "--", ".", "na", "n/a", "nan", "none", "null", "nil", "\\n", "[]", "#n/a"}
_CODE_LIKE = re.compile(r"(?=.*\d)[0-9A-Z][0-9A-Z.]{0,11}")
_DECIMAL_COMMA = re.compile(r"(?<![\w.])([A-Za-z]?\d{2,3}),(\d{1,2})(?![\w.])")
_LIST_MARKER = re.compile(r"^\s*(?:\d{1,2}[.)]\s+|[-*•]\s+)")
_SYSTEM_LABEL = re.compile(r"\bICD[- ]?(?:9|10)(?:[- ]?CM)?\b:?", re.IGNORECASE)
_TOKEN = re.compile(r"[^\W_]+(?:\.[^\W_]+)*(?:-[A-Za-z]?\d[\w.]*)?")
_SEPARATOR = re.compile("[;,|]")
_STARTS_TITLE = re.compile(r"\s*(?:$|[-–—:;,|]|[A-Z])")


@dataclass(frozen=True)
class NumericCell:
    """A code stored as a number, which has lost its outer zeros. `shown` is how its cell's format displays it."""

    value: Decimal
    shown: str = ""


@dataclass
class ParsedCodes:
    """`problems` has everything worth telling the user. `left_out` repeats those that kept an entry out of `codes`.

    `doubt` is the first of them that may have cost the chart a diagnosis, which a procedure does not.
    """

    codes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    doubt: str = ""

    def leave_out(self, problem: str, *, may_be_diagnosis: bool = True) -> None:
        self.doubt = self.doubt or (problem if may_be_diagnosis else "")
        self.problems.append(problem)
        self.left_out.append(problem)


def parse_codes(text: str, system: CodeSystem) -> ParsedCodes:
    """Read a list of codes, with any separators and with or without titles. It never raises."""
    if system.scheme.has_free_labels and text.strip() not in system:
        return parse_code_list([label.strip("[]'\" ") for label in re.split(r"[;,|\r\n]", text)], system)
    return parse_code_list([text], system)


def parse_code_list(entries: Iterable[str | NumericCell], system: CodeSystem) -> ParsedCodes:
    """Read the cells or list items that hold one chart's codes. An item is one whole label of a custom hierarchy."""
    parsed = ParsedCodes()
    written: list[str] = []
    for entry in entries:
        if system.scheme.has_free_labels:
            label = entry.strip() if isinstance(entry, str) else entry.shown or f"{entry.value:f}"
            written += [label] if label in system or label.lower() not in _NO_CODE else []
        elif isinstance(entry, NumericCell):
            written += _from_number(entry, system, parsed)
        else:
            written += _written_codes(entry, system, parsed)

    objections = system.scheme.objections(written, system)
    kept: dict[str, None] = {}
    for raw in written:
        if system.scheme.is_procedure(raw, system):
            parsed.leave_out(f"{raw} is a procedure, not a diagnosis; it is left out.", may_be_diagnosis=False)
            continue
        if raw in objections:
            parsed.leave_out(f"{raw} {objections[raw]}")
            continue
        code = system.normalise(raw)
        if code in kept:
            parsed.problems.append(f"{code} is given twice; it is kept once.")
        elif remark := _remark(code, system):
            parsed.problems.append(remark)
        kept[code] = None
    parsed.codes, parsed.problems = list(kept), list(dict.fromkeys(parsed.problems))
    return parsed


def _written_codes(text: str, system: CodeSystem, parsed: ParsedCodes) -> Iterator[str]:
    for line in text.splitlines():
        if line.strip().lower() in _NO_CODE:
            continue
        line = _DECIMAL_COMMA.sub(r"\1.\2", _SYSTEM_LABEL.sub(" ", _LIST_MARKER.sub("", line)))
        in_title, words_without_code, previous_end, found = False, False, 0, False
        for match in _TOKEN.finditer(line):
            token, gap = match.group().upper(), line[previous_end : match.start()]
            if found and re.fullmatch(r"\s+[-–—]\s+|\s*:\s*", gap):
                in_title = True
            if in_title:
                is_code = _ends_title(token, gap, line[match.end() : match.end() + 20], system)
            else:
                is_code = bool(_CODE_LIKE.fullmatch(token))
            if is_code:
                yield token
                words_without_code = words_without_code and found and bool(_SEPARATOR.search(gap))
                found = True
            elif not in_title and token.lower() not in _NO_CODE | {"and"}:
                words_without_code |= not found or bool(_SEPARATOR.search(gap)) or "-" in token
                in_title = True
            in_title = in_title and not is_code
            previous_end = match.end()
        if words_without_code:
            # The words are not quoted: a wrongly chosen column would put note text into the message.
            parsed.leave_out(f"An entry among the codes is not an {system.label} code; it is left out.")


def _ends_title(token: str, before: str, after: str, system: CodeSystem) -> bool:
    """Tell the next code from the numbers in a title, such as "vitamin B12" and "2,500 grams"."""
    if not (ICD9_SHAPE.fullmatch(token) or ICD10_SHAPE.fullmatch(token)):
        return False
    if "." in token:
        return True
    if before.endswith(("(", "[")) and after.startswith((")", "]")):
        return system.normalise(token) in system
    return bool(re.search(r"[;|]|,[\s'\"]", before) and _STARTS_TITLE.match(after.lstrip("'\"]")))


def _from_number(cell: NumericCell, system: CodeSystem, parsed: ParsedCodes) -> list[str]:
    if not cell.value.is_finite() or not 0 < cell.value < 100_000 or cell.value.adjusted() < -2:
        parsed.leave_out("A number among the codes is not a code; it is left out.")
        return []
    plain = f"{cell.value.normalize():f}"
    whole, _, fraction = plain.partition(".")
    if not system.scheme.has_numeric_codes:
        return [plain]
    shown_whole, dot, shown_fraction = cell.shown.partition(".")
    shown = f"{shown_whole.zfill(3)}.{shown_fraction}" if dot else cell.shown
    if cell.shown not in ("", plain) and ICD9_SHAPE.fullmatch(shown) and system.normalise(shown) in system:
        return [shown]

    dotted = [f"{whole.zfill(3)}.{fraction.ljust(width, '0')}".rstrip(".") for width in range(len(fraction), 3)]
    dotless = [] if fraction or (dot and len(whole) < 4) else [whole.zfill(width) for width in (3, 4, 5)]
    spellings = dotless + (dotted if len(whole) < 4 else [])
    readings = sorted({system.normalise(spelling) for spelling in spellings} & system.index.keys())
    if dot and not fraction:
        readings = [code for code in readings if system.is_billable(code)] or readings
    if len(readings) > 1:
        parsed.leave_out(
            f"The number {plain} is ambiguous: it could be {' or '.join(readings)}, since numbers lose their zeros. "
            "It is left out; store the codes as text."
        )
        return []
    return readings or [plain]


def _remark(code: str, system: CodeSystem) -> str:
    if code not in system:
        return f"{code[:80]} is not in the {system.label} code set; it is kept and flagged."
    if not system.scheme.has_free_labels and not system.is_billable(code):
        return f"{code} is not billable; it is kept as written. More specific: {', '.join(system.children(code))}."
    return ""
