"""How far each cue reaches within its sentence."""

from collections.abc import Iterator, Sequence

from coding_app.engine.reading import cues
from coding_app.engine.reading.cues import CUES, FAR, Assertion, Cue, words
from coding_app.engine.reading.phrase_book import PhraseBook
from coding_app.engine.reading.tokens import places_of

_CUES = PhraseBook(CUES)
MAY_START_A_CUE = cues.RELATIVES | cues.OTHER_PEOPLE | _CUES.first_words
BEFORE_A_VERDICT = words(
    """is was were are been be being has had have subsequently later ultimately eventually also all both then felt
    thought considered deemed to effectively essentially definitively therefore thus now very most highly seems seemed
    remained came back returned but however initially suspected and : ("""
)
NOT_A_LIST_ITEM = cues.ONLY_PRESENT | words("at will and or , came felt took can did does also then")
LONGEST_ITEM = 200  # Words. Looking on to the end of a sentence that never ends would take quadratic time.
AFTER_A_VERDICT = words("by with on after and at in as given based during due but via from x so , ; ) ( :")


def assert_sentence(sentence: Sequence[str]) -> Iterator[tuple[range, Assertion]]:
    """The words that each of a sentence's cues reaches, and what it says of them."""
    for start, end, cue in _cues(sentence):
        looks_back = cue.behind > 0 and (not cue.ahead or _is_verdict(sentence, start, end))
        reached = _behind(sentence, start, cue) if looks_back else _ahead(sentence, start, end, cue)
        yield reached, cue.assertion


def _cues(sentence: Sequence[str]) -> Iterator[tuple[int, int, Cue]]:
    """The longest cue at each place, left to right."""
    resume = 0
    for start in places_of(sentence, MAY_START_A_CUE):
        if start < resume:
            continue
        word = sentence[start]
        if word in cues.RELATIVES or word in cues.OTHER_PEOPLE:
            yield from _relative(sentence, start)
        elif word == "no" and start and sentence[start - 1] == ":" and sentence[start + 1 : start + 2] in ([], [","]):
            yield start, start + 1, Cue(Assertion.NEGATED, behind=FAR)  # "Diabetes: no"
        elif found := _CUES.longest_at(sentence, start):
            resume, cue = found
            yield start, resume, cue


def _relative(sentence: Sequence[str], at: int) -> Iterator[tuple[int, int, Cue]]:
    """A relative is a cue as the one who has the condition, not as a visitor or an informant."""
    assertion = Assertion.FAMILY if sentence[at] in cues.RELATIVES else Assertion.HYPOTHETICAL
    before = at
    while before and sentence[before - 1] in (
        "his",
        "her",
        "the",
        "a",
        "an",
        "patient",
        "both",
        "maternal",
        "paternal",
    ):
        before -= 1
    leading = sentence[before - 1] if before else ""
    following = sentence[at + 1 : at + 6]
    if leading in ("in", "(") and assertion == Assertion.FAMILY:
        yield before - 1, at + 1, Cue(assertion, behind=8)
    elif not before and not any(word in NOT_A_LIST_ITEM or word.endswith(("ed", "s")) for word in following[:1]):
        yield at, at + 1, Cue(assertion, ahead=FAR)  # "Brother - MI at 50"
    elif leading not in ("with", "by", "per", "old", "from"):
        for word in following:
            if word in cues.HAS_CONDITION:
                yield at, at + 1, Cue(assertion, ahead=FAR)
            if word in cues.HAS_CONDITION or word in cues.ONLY_PRESENT:
                break


def _is_verdict(sentence: Sequence[str], start: int, end: int) -> bool:
    """Whether a cue that can face either way follows its subject: "MI was ruled out", against "CT ruled out MI"."""
    if sentence[start] == "denies":
        return end == len(sentence)
    return start > 0 and (end == len(sentence) or sentence[end] in AFTER_A_VERDICT or sentence[end].isdigit())


def _ahead(sentence: Sequence[str], start: int, end: int, cue: Cue) -> range:
    denies = cue.assertion >= Assertion.NEGATED
    is_condition = cue.assertion == Assertion.HYPOTHETICAL and cue.ahead == FAR
    limit = min(len(sentence), end + cue.ahead)
    depth = 0
    for position in range(end, limit):
        word = sentence[position]
        depth += (word == "(") - (word == ")")
        if is_condition:
            stops = word in ("but", "however", ";")
        elif cue.assertion == Assertion.FAMILY:
            is_patient = word in ("patient", "pt") or (
                word in cues.NEW_SUBJECT and sentence[position - 1] in ("and", ",")
            )
            stops = is_patient or word in ("but", "however", "admitted", "presents", "presented", ";")
        else:
            stops = (
                word in cues.TURNS
                or word in cues.NEW_SUBJECT
                or (word in cues.NEW_EVENT and position > end)
                or (word in (",", "and") and _ends_list(sentence, start, position, cue))
                or (word == ":" and position > end + 1)
                or (denies and (word in cues.OWN or word in cues.LINKS) and position > end)
                or (denies and word == "with" and sentence[position - 1] not in ("consistent", "compatible"))
            )
        if stops or depth < 0:
            return range(end, position)
    return range(end, limit)


def _ends_list(sentence: Sequence[str], start: int, at: int, cue: Cue) -> bool:
    """Whether what follows a comma or an "and" is a statement of its own, and not one more item."""
    if cue.ahead < FAR:
        return sentence[at] == "," or cue.assertion != Assertion.UNCERTAIN
    rest = sentence[at + 1 : at + 1 + LONGEST_ITEM]
    item = rest[: next((length for length, word in enumerate(rest) if word in (",", ";") or word in cues.TURNS), None)]
    is_last_alternative = "or" in item or "nor" in item
    if sentence[start] in ("without", "w/o") and start > 0:
        return "or" not in rest[:12]  # "Diabetes without complications, hypertension and gout"
    if item and (item[0] in ("with", "on", "a", "only", "just", "likely", "probable") or item[0] in cues.OWN):
        return cue.assertion >= Assertion.NEGATED
    verb = next((place for place, word in enumerate(item) if word in cues.VERBS), None)
    if verb is None or is_last_alternative:
        return False
    return not set(item[verb + 1 : verb + 2]) & {"seen", "found", "noted", "observed", "detected", "identified"}


def _behind(sentence: Sequence[str], start: int, cue: Cue) -> range:
    end = start
    while end and (sentence[end - 1] in BEFORE_A_VERDICT or sentence[end - 1] == ",") and cue.behind > 2:
        end -= 1
    crosses_items = bool({"were", "are", "all", "both", "have"} & set(sentence[end : start + 1]))
    crosses_items |= cue.assertion == Assertion.FAMILY
    first = max(0, end - cue.behind)
    for position in range(end - 1, first - 1, -1):
        word = sentence[position]
        is_item_end = word in (",", "and") and not crosses_items
        if word in cues.TURNS or word in cues.VERBS or word in ("with", "(", ":") or is_item_end:
            return range(position + 1, end)
    return range(first, end)
