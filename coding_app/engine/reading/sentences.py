"""Where sentences and list items end.

Punkt is not used: it ignores line breaks, and a discharge summary is half lists.
"""

import re

_ABBREVIATIONS = frozenset({"dr", "mr", "mrs", "ms", "vs", "st", "approx", "e.g", "i.e", "fig", "prof", "hx", "pt"})
# These end a sentence only before a capital.
_SHORTENED = frozenset(
    """abd bilat bil lt rt resp pulm neg pos sig incl etc esp prev poss prob susp hosp dx sx tx fx ext gen ant post lat
    inf sup chr vent art temp wt diff fam med meds sev mod periph musc""".split()  # noqa: SIM905
)
_ALSO_ACRONYMS = frozenset({"MS", "PT", "VS", "ST", "MR"})
_ORGANISMS = re.compile(r"\s*(?:coli|diff|aureus|pylori|pneumoniae|albicans|influenzae|aeruginosa|fib)", re.I)
# The marks come first, as one set, which lets the search skip from one to the next.
_STOP = re.compile(
    r"[.!?,•●▪](?:(?<=[.!])(?=[\s,)\"”]|$|[A-Z][a-z])|(?<=\?)(?=\s+[A-Z]|\s*$)"
    r"|(?<=,)(?= {0,3}\d{1,2}[.)] {1,3}[A-Z]|\d{1,2}[.)][\sA-Z])|(?<=[•●▪]))"
)
_INLINE_NUMBER = re.compile(r"(?<=[ \t])[(#]?\d{1,2}\)(?= [A-Za-z])")
_LAST_WORD = re.compile(r"[\w.]*$")
_LINE = re.compile(r"([^\r\n\f\u2028\u2029]*)(?:\r\n|[\r\n\f\u2028\u2029]|$)")
_LIST_ITEM = re.compile(r"\s*(?:[-–*•#|]|\(?\d{1,2}[.)]\s|[A-Z][\w /]{0,30}:)")
_UNFINISHED = re.compile(
    r"(?:,|[a-z]-|\b(?:of|and|or|with|without|no|not|for|to|the|in|on|was|were|is|has|had|denies|denied|any"
    r"|acute|chronic|evidence|ruled|if))\s*$",
    re.I,
)
_PROSE = re.compile(r"[.,;]|\b(?:is|are|was|were|has|had)\b")
SHORTEST_WRAPPED_LINE = 30
USUAL_WRAPPED_LINE = 60  # Narrower text counts as wrapped only if it has the marks or verbs of prose.


def sentence_ends(text: str) -> list[int]:
    """The offsets at which a new sentence may start, in order."""
    return sorted({*_stops(text), *_line_breaks(text), *_numbered_items(text)})


def _stops(text: str) -> list[int]:
    stops = []
    for stop in _STOP.finditer(text):
        word = _LAST_WORD.search(text, max(0, stop.start() - 8), stop.start())
        before = word[0].lower() if word else ""
        is_dose = before.count(".") > 0 and text[stop.end() : stop.end() + 2].strip().islower()  # p.r.n. pain
        is_genus = len(before) == 1 and _ORGANISMS.match(text, stop.end())
        goes_on = text[stop.end() : stop.end() + 2].strip(" ")[:1]
        is_shortened = before in _SHORTENED and (goes_on.islower() or goes_on == ",")
        is_abbreviation = before in _ABBREVIATIONS and not (word and word[0] in _ALSO_ACRONYMS and goes_on.isupper())
        if stop[0] != "." or not (is_abbreviation or is_shortened or is_dose or is_genus):
            stops.append(stop.end())
    return stops


def _numbered_items(text: str) -> list[int]:
    """As in "1) gout 2) asthma" on one line. A number that does not count on closes a bracket instead."""
    starts, last = [], 0
    for found in _INLINE_NUMBER.finditer(text):
        number = int(found[0].strip("(#)"))
        if number in (2, last + 1):
            starts.append(found.start())
            last = number
    return starts


def _line_breaks(text: str) -> list[int]:
    """The line ends that the writer meant, as against those of hard wrapping."""
    lines = list(_LINE.finditer(text))
    lengths = sorted(len(line[1]) for line in lines)
    width = max(SHORTEST_WRAPPED_LINE, lengths[int(0.9 * len(lengths))])
    breaks = []
    for line, following in zip(lines, lines[1:], strict=False):
        words = following[1].split(None, 1)
        if words and not _LIST_ITEM.match(following[1]):
            is_full = len(line[1]) + len(words[0]) + 1 >= 0.85 * min(width, 80)
            is_continued = not words[0].istitle() or not line[1].lstrip()[:1].isupper()
            is_prose = width >= USUAL_WRAPPED_LINE or _PROSE.search(line[1] + following[1])
            if _UNFINISHED.search(line[1][-12:]) or (is_full and is_continued and is_prose):
                continue
        breaks.append(line.end())
    return breaks
