"""A cue that leads into a list holds for its items: "Denies:", and a bullet for each thing denied."""

import re
from collections.abc import Iterator, Sequence

from coding_app.engine.reading import cues
from coding_app.engine.reading.assertions import cues_leading_on, ends_with_a_colon
from coding_app.engine.reading.cues import Cue
from coding_app.engine.reading.tokens import Tokens

MOST_ITEMS = 40
LONGEST_PLAIN_ITEM = 5  # Words. With no bullet, a longer line is prose.

_BULLET = re.compile(r"[-–—*•●▪◦·]\s*$")
_LINE_BREAK = re.compile(r"[\r\n]")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n|\r[ \t]*\r")


def assert_list(tokens: Tokens, sentences: Sequence[range], lead: int, limit: int) -> Iterator[tuple[range, Cue]]:
    """What the sentence at `lead` says of the items under it. None starts at the token `limit` or later."""
    leading = cues_leading_on(tokens.words[sentences[lead].start : sentences[lead].stop])
    if leading:
        has_colon = ends_with_a_colon(tokens.words[sentences[lead].start : sentences[lead].stop])
        following = [each for each in sentences[lead + 1 : lead + 1 + 2 * MOST_ITEMS] if each.start < limit]
        for item in _items(tokens, following, has_colon):
            yield from ((item, cue) for cue in leading)


def _items(tokens: Tokens, following: list[range], may_be_plain: bool) -> Iterator[range]:
    is_first, is_numbered = True, False
    for sentence in following:
        words = tokens.words[sentence.start : sentence.stop]
        gap = tokens.text[tokens.ends[sentence.start - 1] : tokens.starts[sentence.start]]
        if words[0].isdigit() and len(words) == 1:
            is_numbered = True
            continue
        is_marked = is_numbered or words[0].isdigit() or bool(_BULLET.search(gap))
        is_near = is_first or not _BLANK_LINE.search(gap)
        is_plain = may_be_plain and is_near and bool(_LINE_BREAK.search(gap)) and _is_only_names(words)
        if not (is_marked or is_plain) or words[0] in cues.STARTS_AN_AFFIRMATION or words[-1] == ":":
            return
        yield sentence
        may_be_plain = may_be_plain and not is_marked
        is_first = is_numbered = False


def _is_only_names(words: list[str]) -> bool:
    is_short = len(words) <= LONGEST_PLAIN_ITEM * (1 + words.count(","))
    return is_short and ":" not in words and cues.VERBS.isdisjoint(words) and cues.NEW_EVENT.isdisjoint(words)
