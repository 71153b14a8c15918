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
MAY_START_A_CUE = cues.PEOPLE | _PHRASES.first_words

# In words.
LONGEST_ITEM = 200  # Looking on to the end of a sentence that never ends would take quadratic time.
LONGEST_WAIT_FOR_A_VERB = 5
LONGEST_SUBJECT = 7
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
        yield _reach(sentence, found), found.cue


def cues_leading_on(sentence: Sentence) -> list[Cue]:
    """The cues that are still waiting for their subject when the sentence ends."""
    end = len(sentence)
    while end and sentence[end - 1] in cues.BEFORE_A_LIST:
        end -= 1
    has_colon = ends_with_a_colon(sentence)
    if not has_colon and (":" in sentence or "?" in sentence):  # An answer.
        return []
    return [
        found.cue
        for found in _find_cues(sentence[:LONGEST_ITEM])
        if found.cue.ahead == FAR
        and (has_colon or not found.cue.behind or found.cue.id == "denies")
        and (found.end >= end or (has_colon and found.cue.certainty == Certainty.HYPOTHETICAL))
    ]


def ends_with_a_colon(sentence: Sentence) -> bool:
    """Where line breaks have become commas, one follows it."""
    return list(sentence[-1:]) == [":"] or list(sentence[-2:]) == [":", ","]


def _reach(sentence: Sentence, found: _Found) -> range:
    if found.cue.id == "vaccine":
        return _reach_of_a_vaccine(sentence, found)
    if found.cue.id == "not-thought":
        return _reach_of_a_disbelief(sentence, found)
    return _reach_behind(sentence, found) if _faces_back(sentence, found) else _reach_ahead(sentence, found)


def _reach_of_a_vaccine(sentence: Sentence, found: _Found) -> range:
    """The diseases that it is named after, on either side."""
    start, end = found.start, found.end
    if _word_at(sentence, start - 1) not in cues.BETWEEN_ITEMS:
        while found.start - start < found.cue.behind and _word_at(sentence, start - 1) in cues.VACCINE_NAMES:
            start -= 1
    while end - found.end < found.cue.ahead and _word_at(sentence, end) in cues.AFTER_A_VACCINE:
        end += 1
    if _word_at(sentence, end) not in cues.BETWEEN_ITEMS:
        while end - found.end < found.cue.ahead and _word_at(sentence, end) in cues.VACCINE_NAMES:
            end += 1
    return range(start, end)


def _reach_of_a_disbelief(sentence: Sentence, found: _Found) -> range:
    """What is not believed follows the verb: "I do not think that his gout is septic arthritis" leaves him his gout."""
    subject = list(
        takewhile(lambda word: word not in cues.ENDS_AN_ITEM, sentence[found.end : found.end + LONGEST_SUBJECT])
    )
    verbs = places_of(subject, cues.IS_OR_HAS)
    if not verbs:
        is_object = _word_at(subject, 0) not in cues.STARTS_A_CLAUSE
        return _reach_ahead(sentence, found) if is_object else range(found.end, found.end)
    verb = found.end + verbs[0]
    if (
        _word_at(sentence, verb + 1) in cues.SAID_OF_THE_SUBJECT
        and _word_at(subject, verbs[0] - 1) not in cues.PRONOUNS
    ):
        return range(found.end, verb)
    return _reach_ahead(sentence, found._replace(end=verb + 1))


def _find_cues(sentence: Sentence) -> Iterator[_Found]:
    """The longest cue at each place, left to right."""
    resume = 0
    for start in places_of(sentence, MAY_START_A_CUE):
        if start < resume:
            continue
        if sentence[start] in cues.PEOPLE:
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
    has = cues.BY_ID["relative-has" if is_relative else "other-person-has"]

    if sentence[at] == "relative" and start == at:  # "Relative hypotension"
        return None
    if leading != "old" and (clause := _relative_clause(sentence, at + 1)):  # "Lives with his wife, who has dementia"
        return _Found(has, at, clause)
    if leading == "in" or (is_relative and leading == "("):  # "Diabetes in her mother"
        return _Found(cues.BY_ID["in-a-relative" if is_relative else "in-another-person"], start - 1, at + 1)
    is_list_item = start == 0 and not any(map(_goes_on_as_prose, following[:1]))  # "Brother - MI at 50"
    is_affected = leading not in cues.BEFORE_A_COMPANION and _is_said_to_have(following)
    if is_list_item or is_affected:
        return _Found(has, at, at + 1)
    return None


def _relative_clause(sentence: Sentence, at: int) -> int | None:
    """The place after the "who" of a clause that gives someone a condition."""
    at += _word_at(sentence, at) in cues.BEFORE_A_RELATIVE_CLAUSE
    if _word_at(sentence, at) != "who":
        return None
    return at + 1 if _is_said_to_have(sentence[at + 1 : at + 1 + LONGEST_WAIT_FOR_A_VERB]) else None


def _goes_on_as_prose(word: str) -> bool:
    return word in cues.NOT_A_LIST_ITEM or word.endswith(("ed", "s"))


def _is_said_to_have(following: Sentence) -> bool:
    for at, word in enumerate(following):
        if word in cues.HAS_CONDITION:
            return _word_at(following, at + 1) not in cues.ONLY_PRESENT  # "Her son has noticed"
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
    if cue.subject != Subject.PATIENT:
        ends_at = _returns_to_the_patient
    elif cue.certainty == Certainty.HYPOTHETICAL and cue.ahead == FAR:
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
        return words_since_cue > 0 and not (word == "positive" and sentence[at - 1] in cues.BEFORE_A_RESULT)
    if found.cue.certainty < Certainty.NEGATED:
        return False
    # A denial does not reach the cause or the company of what it denies: "no pain with his gout".
    if word == "with":
        return sentence[at - 1] not in cues.BEFORE_A_HEDGING_WITH
    if word == "for":
        return words_since_cue > 0 and sentence[at - 1] not in cues.BEFORE_A_DENIED_FOR
    if word in cues.BEFORE_THE_DISEASE:
        return sentence[at - 1] in cues.COURSE_OF_A_DISEASE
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
    if _word_at(item, 0) in cues.STARTS_A_STATEMENT and cues.ALTERNATIVES.isdisjoint(item):
        return cue.certainty >= Certainty.NEGATED
    is_finished = sentence[at] == "," and not cues.OBSERVED.isdisjoint(sentence[found.end + 1 : at])
    if cue.certainty >= Certainty.NEGATED and (is_finished or _word_at(item, len(item) - 1) in cues.ENDS_A_STATEMENT):
        return cues.ALTERNATIVES.isdisjoint(item)  # "No clot was seen, cellulitis likely"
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
