"""Forms: questions with their answers, tick boxes, and tables with a column for no."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_LABEL = 120  # Characters.
LONGEST_BARE_QUESTION = 40  # With only a space before its answer, a longer one is wrapped prose.

_LINE = re.compile(r"[^\r\n]+")
_NO = r"no|n/a|n|none|never|nil|denie[sd]|negative|neg|absent|false|not (?:known|present)|non-? ?smoker|[-−–]ve"
_YES = r"yes|y|true|present|positive|pos|\+ve"
_FORMERLY = r"former(?:ly)?|quit|previous(?:ly)?|past|ex"
_PADDING = r"a|any|ever|used?|history|hx|smoked|smoker|known|reported|noted|in|(?:19|20)\d\d"
_ANSWER = re.compile(
    r"(?P<mark>[:?=|(\t–—]|-(?= )|\.\.|__|(?<=[a-z)])  )[ \t*]{0,40}+"
    rf"(?:(?P<no>{_NO})|(?P<formerly>{_FORMERLY})|{_YES})(?:[ -](?:{_PADDING})\b){{0,3}}"
    r"(?=[ *]{0,3}(?:$|[,;|()\t]|\.(?!\w))|  | [-–—] |(?-i: [A-Z]\w{1,20}(?: \w{1,20})?[:?]))",
    re.I,
)
_BARE_ANSWER = re.compile(r"(?<=[A-Za-z)])(?P<mark> )(?:(?P<no>No|NO|N)|Yes|YES|Y)(?P<formerly>(?!))? ?$")
_GOES_ON = re.compile(r"\s{1,9}(?:evidence|signs?|history|acute|further|new|significant|known|for|of)\b")
_BEFORE_A_LABEL = re.compile(r".*(?:[.!?]\s|[;:•])(?=.*\w)")
_OF_SEVERAL = re.compile(r"\b(?:or|and)\b", re.I)

_BOX = re.compile(r"(?P<empty>\[[ _]{0,3}\]|\([ _]{1,3}\)|[☐□◻❏⬜])|\[ ?[xX✓✔√*] ?\]|\([xX✓✔]\)|[☒☑✓✔✅⊠■]")
_YES_OR_NO = re.compile(rf"\W*(?:(?P<no>{_NO})|{_YES})\b(?! [a-z])", re.I)
_END_OF_A_CHOICE = re.compile(r"\.\s|[|;]")
_TICKS = frozenset({"x", "✓", "✔", "√", "*"})


class Field(NamedTuple):
    """A stretch of text that is a sentence of its own, and the id of the cue that holds for all of it, if any."""

    start: int
    end: int
    cue: str | None


def find_fields(text: str) -> list[Field]:
    fields = []
    no_column = None
    for found in _LINE.finditer(text):
        line = found[0]
        cells = [cell.strip().lower() for cell in line.split("|")]
        if len(cells) == 1:
            no_column = None
        if "yes" in cells and "no" in cells:
            no_column = cells.index("no")
        elif no_column is not None and _is_ticked(cells, no_column):
            fields.append(Field(found.start(), found.end(), "answered-no"))
        else:
            is_wrapped = bool(_GOES_ON.match(text, found.end()))
            own = _boxes(line) if _BOX.search(line) else _answers(line, is_wrapped)
            fields += [Field(found.start() + start, found.start() + end, cue) for start, end, cue in own]
    return fields


def _is_ticked(cells: list[str], column: int) -> bool:
    return column < len(cells) and cells[column] in _TICKS


def _answers(line: str, is_wrapped: bool) -> Iterator[Field]:
    answers = list(_ANSWER.finditer(line))
    if not answers and len(line) <= LONGEST_BARE_QUESTION:
        answers = list(_BARE_ANSWER.finditer(line))
    resume = 0
    for answer in answers:
        if is_wrapped and answer.end() == len(line.rstrip()):
            return
        if answer["mark"] == "(" and not (answer["no"] and line.startswith(")", answer.end())):
            continue
        cue = "answered-no" if answer["no"] else "answered-formerly" if answer["formerly"] else None
        yield Field(_label_start(line, resume, answer), answer.end(), cue)
        resume = answer.end()


def _label_start(line: str, earliest: int, answer: re.Match[str]) -> int:
    start = max(earliest, answer.start() - LONGEST_LABEL)
    if before := _BEFORE_A_LABEL.match(line, start, answer.start()):
        start = before.end()
    comma = line.rfind(",", start, answer.start())
    is_of_several = answer["mark"] in "?|" or _OF_SEVERAL.search(line, max(start, comma), answer.start())
    return start if comma < 0 or is_of_several else comma + 1


def _boxes(line: str) -> Iterator[Field]:
    """A box stands before its label, unless the line ends with one."""
    boxes = list(_BOX.finditer(line))
    if any(map(str.isalnum, line[boxes[-1].end() :])):
        starts = [box.start() for box in boxes]
        ends = [*starts[1:], len(line)]
        labels = [(box.end(), end) for box, end in zip(boxes, ends, strict=True)]
        yield from _choices_after_boxes(line, boxes, labels)
    else:
        starts = [0, *(box.end() for box in boxes[:-1])]
        labels = [(start, box.start()) for start, box in zip(starts, boxes, strict=True)]
        yield from _choices_before_boxes(line, boxes, labels)


def _choices_after_boxes(line: str, boxes: list[re.Match[str]], labels: list[tuple[int, int]]) -> Iterator[Field]:
    question = (0, boxes[0].start())
    for box, (start, end) in zip(boxes, labels, strict=True):
        if answer := _YES_OR_NO.match(line, start, end):  # "Asthma [ ] Yes [x] No"
            if bool(answer["no"]) != bool(box["empty"]):
                yield Field(*question, "answered-no")
            yield Field(start, answer.end(), None)
            if any(map(str.isalpha, line[answer.end() : end])):
                question = (answer.end(), end)
        else:
            stop = _END_OF_A_CHOICE.search(line, start, end)
            yield Field(box.start(), stop.end() if stop else end, "not-ticked" if box["empty"] else None)


def _choices_before_boxes(line: str, boxes: list[re.Match[str]], labels: list[tuple[int, int]]) -> Iterator[Field]:
    for box, (start, end) in zip(boxes, labels, strict=True):
        last_word = "".join(line[start:end].lower().split()[-1:])
        is_denied = bool(box["empty"]) != (last_word == "no")  # "Asthma: Yes [ ] No [x]"
        yield Field(start, box.end(), "not-ticked" if is_denied else None)
