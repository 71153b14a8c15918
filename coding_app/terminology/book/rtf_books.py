"""The ICD-9-CM books: the Index to diseases with its two tables, external causes, drugs, and the Tabular list."""

import re
from collections.abc import Iterator

from coding_app.terminology.book.contents import Index, IndexEntry, NoteKind, TabularNote, essential
from coding_app.terminology.book.rtf import paragraphs

MAIN_TERM_STYLE, MAIN_DRUG_STYLE, LEVELS = 17, 16, 8
HYPERTENSION_COLUMNS = ("malignant", "benign", "")

_CODE = r"(?:\d{3}|V\d\d|E\d{3})(?:\.\d{1,2})?"
_ENDING_CODES = re.compile(rf"\s({_CODE})(?:\s*\[({_CODE})\])?\s*$")
_SEE = re.compile(r"\s*-\s*see (?!also)(.*)")
_ADVICE = re.compile(r"\s+-\s*(?:see|code|omit)\b.*")
_MORPHOLOGY = re.compile(r"\(M\d{4}/\d\)")
_CODE_LINE = re.compile(rf"({_CODE})\t")
_BLOCK_LINE = re.compile(rf"[^a-z]*\(({_CODE}-{_CODE})\)$")
_NOTE_START = re.compile(
    r"(Includes:|Excludes:|Code first|Code, if applicable,|Use additional code|Code also)(?:\(s\)|s\b)?\s*"
)
_KINDS = {"Code, if applicable,": NoteKind.CODE_FIRST} | {kind.value: kind for kind in NoteKind}
_INCLUSION_STYLES = range(58, 62)


def read_rtf_index(books: dict[str, bytes]) -> Index:
    """`books` are by the start of their file's name, in lower case."""
    index = Index()
    for entry in _entries(books.get("dindex", b""), MAIN_TERM_STYLE):
        if entry.path[0].startswith("Neoplasm"):
            index.neoplasms.append(entry)
        elif entry.path[0].startswith("Hypertension") and len(entry.codes) == len(HYPERTENSION_COLUMNS):
            columns = zip(HYPERTENSION_COLUMNS, entry.codes, strict=True)
            index.diseases += (IndexEntry((*entry.path, *kind.split()), (code,)) for kind, code in columns if code)
        else:
            index.diseases.append(entry)
    index.external_causes += _entries(books.get("eindex", b""), MAIN_TERM_STYLE)
    index.drugs += _entries(books.get("ddrugs", b""), MAIN_DRUG_STYLE)
    return index


def _entries(data: bytes, main_style: int) -> Iterator[IndexEntry]:
    path: list[str] = []
    for style, _, text in paragraphs(data):
        level = style - main_style
        if not 0 <= level < LEVELS:
            continue
        term, codes, see = _read_line(text)
        path[level:] = [term]
        if codes or see:
            yield IndexEntry(tuple(path), codes, see)


def _read_line(text: str) -> tuple[str, tuple[str, ...], str]:
    term, *cells = _MORPHOLOGY.sub("", text).split("\t")
    if len(cells) > 1:
        found = (re.search(_CODE, cell) for cell in cells)
        return term.strip(), tuple(code[0] if code else "" for code in found), ""
    term = " ".join([term, *cells])
    if see := _SEE.search(essential(term)):
        return _ADVICE.sub("", term).strip(), (), see[1]
    if ending := _ENDING_CODES.search(term):
        return _ADVICE.sub("", term[: ending.start()]).strip(), tuple(filter(None, ending.groups())), ""
    return _ADVICE.sub("", term).strip(), (), ""


def read_rtf_notes(data: bytes) -> Iterator[TabularNote]:
    """A line that ends in a colon is the start of each line that is indented under it."""
    code, kind = "", None
    lead_ins: list[tuple[int, str]] = []
    for style, indent, text in paragraphs(data):
        if heading := _CODE_LINE.match(text) or _BLOCK_LINE.match(text):
            code, kind, lead_ins = heading[1], None, []
            continue
        if start := _NOTE_START.match(text):
            kind, lead_ins, text = _KINDS[start[1].rstrip(":")], [], text[start.end() :]
            indent = 0
        elif kind is None and style in _INCLUSION_STYLES:
            kind = NoteKind.INCLUDES
        if not code or kind is None or "\t" in text:  # A tab is in the lists of fifth digits.
            continue
        lead_ins = [(depth, words) for depth, words in lead_ins if depth < indent]
        if text.endswith(":"):
            lead_ins.append((indent, text.rstrip(":")))
        elif text:
            yield TabularNote(code, kind, " ".join([*(words for _, words in lead_ins), text]))
