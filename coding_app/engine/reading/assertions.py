"""How far each cue reaches within its sentence."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from coding_app.engine.reading import cues
from coding_app.engine.reading.cues import FAR, Cue
from coding_app.engine.reading.facts import Certainty, Subject
from coding_app.engine.reading.phrase_book import PhraseBook
from coding_app.engine.reading.tokens import places_of

_PHRASES = PhraseBook(cues.BY_PHRASE)
_PEOPLE = cues.RELATIVES | cues.OTHER_PEOPLE
MAY_START_A_CUE = _PEOPLE | _PHRASES.first_words

# In words.
LONGEST_ITEM = 200  # Looking on to the end of a sentence that never ends would take quadratic time.
LONGEST_WAIT_FOR_A_VERB = 5
LONGEST_WAIT_FOR_OR = 12
ADJACENT = 2  # A cue that reaches no further back than this touches its subject: "fall risk".

Sentence = Sequence[str]


class _Found(NamedTuple):
    """A cue in its sentence. `end` is exclusive."""

    cue: Cue
    start: int
    end: int


def assert_sentence(sentence: Sentence) -> Iterator[tuple[range, Cue]]:
    """Each of a sentence's cues, with the words that it reaches."""
    for found in _find_cues(sentence):
        reached = _reach_behind(sentence, found) if _faces_back(sentence, found) else _reach_ahead(sentence, found)
        yield reached, found.cue


def _find_cues(sentence: Sentence) -> Iterator[_Found]:
    """The longest cue at each place, left to right."""
    resume = 0
    for start in places_of(sentence, MAY_START_A_CUE):
        if start < resume:
            continue
        if sentence[start] in _PEOPLE:
            if found := _person_as_cue(sentence, start):
                yield found
        elif _is_answered_no(sentence, start):
            yield _Found(cues.BY_ID["answered-no"], start, start + 1)
        elif phrase := _PHRASES.longest_at(sentence, start):
            resume, cue = phrase
            yield _Found(cue, start, resume)


def _word_at(sentence: Sentence, at: int) -> str | None:
    return sentence[at] if 0 <= at < len(sentence) else None


def _is_answered_no(sentence: Sentence, at: int) -> bool:
    """As in "Diabetes: no"."""
    return sentence[at] == "no" and _word_at(sentence, at - 1) == ":" and _word_at(sentence, at + 1) in (None, ",")


def _person_as_cue(sentence: Sentence, at: int) -> _Found | None:
    """A person is a cue as the one who has the condition, not as a visitor or an informant."""
    is_relative = sentence[at] in cues.RELATIVES
    start = at
    while _word_at(sentence, start - 1) in cues.BEFORE_A_PERSON:
        start -= 1
    leading = _word_at(sentence, start - 1)
    following = sentence[at + 1 : at + 1 + LONGEST_WAIT_FOR_A_VERB]

    if is_relative and leading in cues.BEFORE_THE_ONE_AFFECTED:  # "Diabetes in her mother"
        return _Found(cues.BY_ID["in-a-relative"], start - 1, at + 1)
    is_list_item = start == 0 and not any(map(_goes_on_as_prose, following[:1]))  # "Brother - MI at 50"
    is_affected = leading not in cues.BEFORE_A_COMPANION and _is_said_to_have(following)
    if is_list_item or is_affected:
        return _Found(cues.BY_ID["relative-has" if is_relative else "other-person-has"], at, at + 1)
    return None


def _goes_on_as_prose(word: str) -> bool:
    return word in cues.NOT_A_LIST_ITEM or word.endswith(("ed", "s"))


def _is_said_to_have(following: Sentence) -> bool:
    for word in following:
        if word in cues.HAS_CONDITION:
            return True
        if word in cues.ONLY_PRESENT:
            return False
    return False


def _faces_back(sentence: Sentence, found: _Found) -> bool:
    """A cue that can face either way may follow its subject: "MI was ruled out", against "CT ruled out MI"."""
    if not (found.cue.ahead and found.cue.behind):
        return found.cue.behind > 0
    following = _word_at(sentence, found.end)
    if found.cue.id == "denies":
        return following is None
    return found.start > 0 and (following is None or following in cues.AFTER_A_VERDICT or following.isdigit())


def _reach_ahead(sentence: Sentence, found: _Found) -> range:
    cue = found.cue
    if cue.subject == Subject.FAMILY:
        ends_at = _returns_to_the_patient
    elif cue.subject == Subject.OTHER or (cue.certainty == Certainty.HYPOTHETICAL and cue.ahead == FAR):
        ends_at = _is_contrast
    else:
        ends_at = _starts_a_statement

    limit = min(len(sentence), found.end + cue.ahead)
    open_brackets = 0
    for at in range(found.end, limit):
        open_brackets += (sentence[at] == "(") - (sentence[at] == ")")
        if open_brackets < 0 or ends_at(sentence, found, at):
            return range(found.end, at)
    return range(found.end, limit)


def _is_contrast(sentence: Sentence, found: _Found, at: int) -> bool:
    return sentence[at] in cues.CONTRASTS


def _returns_to_the_patient(sentence: Sentence, found: _Found, at: int) -> bool:
    is_new_clause = sentence[at] in cues.NEW_SUBJECT and sentence[at - 1] in cues.BETWEEN_ITEMS
    return is_new_clause or sentence[at] in cues.BACK_TO_THE_PATIENT


def _starts_a_statement(sentence: Sentence, found: _Found, at: int) -> bool:
    word = sentence[at]
    words_since_cue = at - found.end
    if word in cues.TURNS or word in cues.NEW_SUBJECT:
        return True
    if word in cues.BETWEEN_ITEMS:
        return _ends_list(sentence, found, at)
    if word == ":":
        return words_since_cue > 1
    if word in cues.NEW_EVENT:
        return words_since_cue > 0
    if found.cue.certainty < Certainty.NEGATED:
        return False
    # A denial does not reach the cause or the company of what it denies: "no pain with his gout".
    if word == "with":
        return sentence[at - 1] not in cues.BEFORE_A_HEDGING_WITH
    return words_since_cue > 0 and (word in cues.OWN or word in cues.LINKS)


def _ends_list(sentence: Sentence, found: _Found, at: int) -> bool:
    """Whether what follows a comma or an "and" is a statement of its own, and not one more item."""
    cue = found.cue
    if cue.ahead < FAR:
        return sentence[at] == "," or cue.certainty != Certainty.UNCERTAIN
    rest = sentence[at + 1 : at + 1 + LONGEST_ITEM]
    if sentence[found.start] in cues.WITHOUT and found.start > 0:
        return "or" not in rest[:LONGEST_WAIT_FOR_OR]  # "Diabetes without complications, hypertension and gout"

    item = list(takewhile(lambda word: word not in cues.ENDS_AN_ITEM, rest))
    if _word_at(item, 0) in cues.STARTS_A_STATEMENT:
        return cue.certainty >= Certainty.NEGATED
    verbs = places_of(item, cues.VERBS)
    if not verbs or not cues.ALTERNATIVES.isdisjoint(item):
        return False
    return _word_at(item, verbs[0] + 1) not in cues.OBSERVED  # "No effusion and pneumothorax was seen" is one list.


def _reach_behind(sentence: Sentence, found: _Found) -> range:
    cue, end = found.cue, found.start
    while cue.behind > ADJACENT and _word_at(sentence, end - 1) in cues.BEFORE_A_VERDICT:
        end -= 1
    verdict = sentence[end : found.start + 1]
    is_of_a_list = cue.subject == Subject.FAMILY or not cues.OF_SEVERAL.isdisjoint(verdict)

    first = max(0, end - cue.behind)
    for at in reversed(range(first, end)):
        word = sentence[at]
        is_item_end = word in cues.BETWEEN_ITEMS and not is_of_a_list
        if is_item_end or word in cues.TURNS or word in cues.VERBS or word in cues.BEFORE_A_SUBJECT:
            return range(at + 1, end)
    return range(first, end)
