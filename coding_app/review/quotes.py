"""A few words of the note round a piece of evidence, to show on its code's row."""

import re
from dataclasses import dataclass

from coding_app.engine.results import Span

LONGEST_EVIDENCE, CONTEXT = 80, 30  # In characters.
_BREAK = re.compile(r"[\r\n]|[.;!?](?=\s|$)")
_SPACES = re.compile(r"\s+")


@dataclass(frozen=True)
class Quote:
    """Plain text, which the template escapes."""

    before: str
    words: str
    after: str


def quote(text: str, span: Span) -> Quote:
    """The context stays within the sentence and the line, and is cut between words."""
    words = _SPACES.sub(" ", text[span.start : span.end])
    if len(words) > LONGEST_EVIDENCE:
        return Quote("", words[:LONGEST_EVIDENCE].rsplit(" ", 1)[0], "…")
    before = _BREAK.split(text[max(0, span.start - CONTEXT - 1) : span.start])[-1]
    if len(before) > CONTEXT:
        before = "…" + before.partition(" ")[2]
    after = "" if _BREAK.match(words[-1:]) else _BREAK.split(text[span.end : span.end + CONTEXT + 1])[0]
    if len(after) > CONTEXT:
        after = after.rpartition(" ")[0] + "…"
    return Quote(before.lstrip(), words, after.rstrip())
