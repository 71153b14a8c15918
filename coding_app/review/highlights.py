"""A note as HTML, with stretches of it marked.

The page's text is the note's, code point for code point, which is how a selection is turned back into offsets.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from coding_app.charts.models import Note

_HEADING = re.compile(
    r"^[A-Z][A-Za-z /&'-]{2,45}:|\b[A-Z][A-Z /&'-]{6,45}:|^[A-Z][A-Z /&'-]{6,45}(?=\r?$)", re.MULTILINE
)
_LONE_RETURN = re.compile(r"\r(?!\n)")


@dataclass(frozen=True)
class Highlight:
    """Offsets are in code points. `style` holds CSS classes, and `code` ties the stretch to a row of the page."""

    start: int
    end: int
    style: str
    label: str = ""
    code: str = ""


def render_note(note: Note, highlights: Iterable[Highlight]) -> SafeString:
    text = _LONE_RETURN.sub("\n", note.text)  # A browser would not break the line there.
    headings = [Highlight(*found.span(), "heading") for found in _HEADING.finditer(text)]
    opening: dict[int, list[Highlight]] = defaultdict(list)
    cuts = {0, len(text), *note.addendum_starts}
    for highlight in dict.fromkeys([*headings, *highlights]):
        if 0 <= highlight.start < highlight.end <= len(text):
            opening[highlight.start].append(highlight)
            cuts |= {highlight.start, highlight.end}
    pieces = ["<div>"]
    covering: list[Highlight] = []
    for start, end in pairwise(sorted(cuts)):
        if start in note.addendum_starts:
            pieces.append('</div><div class="addendum">')
        covering = [highlight for highlight in covering if highlight.end > start] + opening[start]
        pieces.append(_piece(text[start:end], start, covering))
    return mark_safe("".join(pieces) + "</div>")


def _piece(text: str, start: int, covering: list[Highlight]) -> str:
    words = mark_safe(escape(text).replace("\r", "&#13;"))  # The HTML parser would drop a bare one.
    if not covering:
        return words
    if all(highlight.style == "heading" for highlight in covering):
        return f"<b>{words}</b>"
    # The narrowest comes first, since that is the one that a click means.
    covering = sorted(covering, key=lambda highlight: highlight.end - highlight.start)
    return format_html(
        '<mark class="{}" title="{}" data-codes="{}" data-starts="{}">{}</mark>',
        _joined(highlight.style for highlight in covering),
        _joined((highlight.label for highlight in covering), "; "),
        _joined(highlight.code for highlight in covering),
        _joined(highlight.code for highlight in covering if highlight.start == start),
        words,
    )


def _joined(values: Iterable[str], separator: str = " ") -> str:
    return separator.join(dict.fromkeys(filter(None, values)))
