"""Whether an abbreviation is a disease where it stands, or an English word, a drug or a label."""

import re

from coding_app.engine.reading import Tokens, english_words, words

ENGLISH_WORDS = words("as all cap hit pad doe gad")
# With a number after it, each is something else: calcium, a hospital day, morphine, a postal address.
MEASURED = words("ca hd ms mi tb av af cap")
# Before a colon, each is the label of something else: the examination, mental status, level of consciousness.
LABELS = words("pe ms loc ca as av")
UNITS = words("mg mcg g gm gram grams ml units unit meq tab tabs tablet tablets")
# The words before it, and the words after it, that give an abbreviation another sense.
OTHER_SENSE_BESIDE = {
    "aids": (words("hearing walking mobility sleep visual"), words("in")),
    "all": (
        words("at"),
        words("of the other her his your home medications meds labs questions cultures systems extremities are were"),
    ),
    "as": (words("such well same"), words("needed directed above below per follows tolerated prescribed a an the")),
    "av": (words(""), words("fistula graft shunt malformation")),
    "ca": (words("serum ionized"), words("level channel carbonate gluconate")),
    "cap": (words("one two per cervical cradle knee"), words("refill po daily bid tid qid by")),
    "cp": (words(""), words("angle")),
    "doe": (words("john jane mr mrs ms dr"), words("")),
    "hep": (words(""), words("lock gtt drip flush sq sc")),
    "hit": (words("was got"), words("by his her the head")),
    "mets": (words(""), words("achieved")),
    "ms": (words("altered"), words("contin ir er sulfate")),
    "pad": (words("heating fat heel gauze eye abd per one"), words("count counts changed changes")),
    "pe": (words("on"), words("tube tubes protocol study class teacher unremarkable normal")),
    "tb": (words(""), words("test skin testing")),
}
SPANS_OF_TIME = words("days weeks months years yrs times")
BEFORE_A_DISEASE = words("severe moderate mild critical known relapsed cell suspected lobe")
AFTER_A_DISEASE = words("with s/p treated")
COUNTED = words("cap pad mets")  # After a number: capsules, pads, metabolic equivalents.
NEED_CONTEXT = ENGLISH_WORDS | MEASURED | LABELS | frozenset(OTHER_SENSE_BESIDE)
_YEAR = re.compile(r"(?:19|20)\d\d|\d\d?/[\d/]+")
_DOSE = re.compile(rf"[\d.]*(?:{'|'.join(sorted(UNITS))})")


def has_other_sense(tokens: Tokens, at: int) -> bool:
    word = tokens.words[at]
    before, after = _beside(tokens, at, -1), _beside(tokens, at, 1)
    usual_before, usual_after = OTHER_SENSE_BESIDE.get(word, ((), ()))
    if before.lower() in usual_before or after.lower() in usual_after:
        return True
    if word in LABELS and tokens.text.startswith(":", tokens.ends[at]) and not before:
        return True
    if word in COUNTED and before.isdigit():
        return True
    if after[:1].isdigit():
        is_dose = _DOSE.fullmatch(after.lower()) or _beside(tokens, at + 1, 1).lower() in UNITS
        return bool(is_dose) or (word in MEASURED and not _YEAR.fullmatch(after) and not _is_a_time(tokens, at + 1))
    return word in ENGLISH_WORDS and _is_in_a_line_of_capitals(word, before, after)


def _beside(tokens: Tokens, at: int, step: int) -> str:
    """The word on one side as it is written, if only a space or a hyphen is between."""
    other = at + step
    if not 0 <= other < len(tokens) or not tokens.words[other][:1].isalnum():
        return ""
    gap = tokens.text[tokens.ends[min(at, other)] : tokens.starts[max(at, other)]]
    return tokens.written[other] if gap in (" ", "-", " #") else ""


def _is_a_time(tokens: Tokens, number: int) -> bool:
    return _beside(tokens, number, 1).lower() in SPANS_OF_TIME


def _is_in_a_line_of_capitals(word: str, before: str, after: str) -> bool:
    """There it is English, unless it is described as a disease is: "SEVERE AS", "PAD WITH CLAUDICATION"."""
    if before.lower() in BEFORE_A_DISEASE or (word != "all" and after.lower() in AFTER_A_DISEASE):
        return False
    return any(other.isupper() and (len(other) <= 2 or other.lower() in english_words()) for other in (before, after))
