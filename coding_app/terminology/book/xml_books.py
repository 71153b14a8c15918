"""The ICD-10-CM books, of any year: the Index, external causes, the two tables, and the Tabular list."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from coding_app.terminology.book.contents import Index, IndexEntry, NoteKind, TabularNote

INDEX_ROOT = "ICD10CM.index"
_KINDS = {
    "includes": NoteKind.INCLUDES,
    "inclusionTerm": NoteKind.INCLUDES,
    "excludes1": NoteKind.EXCLUDES_1,
    "excludes2": NoteKind.EXCLUDES_2,
    "codeFirst": NoteKind.CODE_FIRST,
    "useAdditionalCode": NoteKind.USE_ADDITIONAL,
    "codeAlso": NoteKind.CODE_ALSO,
}


def read_xml_index(roots: Iterable[Element]) -> Index:
    """The four parts share a root element, and are told apart by their headings."""
    index = Index()
    for root in roots:
        if root.tag != INDEX_ROOT:
            continue
        entries = [entry for term in root.iter("mainTerm") for entry in _entries(term, ())]
        heading = root.findtext("indexHeading/head", "").strip()
        if heading == "Neoplasm":
            index.neoplasms = entries
        elif heading == "Substance":
            index.drugs = entries
        elif "external cause" in root.findtext("title", "").lower():
            index.external_causes = entries
        else:
            index.diseases = entries
    return index


def _entries(term: Element, above: tuple[str, ...]) -> Iterator[IndexEntry]:
    title = term.find("title")
    path = (*above, "" if title is None else " ".join(" ".join(title.itertext()).split()))
    cells = term.findall("cell") or [*term.findall("code")[:1], *term.findall("manif")[:1]]
    codes = tuple((cell.text or "").strip().rstrip("-").rstrip(".") for cell in cells)
    see = term.findtext("see", "").strip()
    if any(codes) or see:
        yield IndexEntry(path, codes if any(codes) else (), see)
    for below in term.findall("term"):
        yield from _entries(below, path)


def read_xml_notes(root: Element) -> Iterator[TabularNote]:
    for place in root.iter():
        if place.tag == "diag":
            code = place.findtext("name", "").strip()
        elif place.tag in ("chapter", "section"):
            span = place.findtext("desc", "").strip().removesuffix(")").rpartition("(")[2]
            code = span if "-" in span else f"{span}-{span}"
        else:
            continue
        for part in place:
            if part.tag in _KINDS:
                lines = (" ".join("".join(note.itertext()).split()) for note in part.findall("note"))
                yield from (TabularNote(code, _KINDS[part.tag], line) for line in lines if line)
