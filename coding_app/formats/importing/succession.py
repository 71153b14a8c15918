"""Which of a chart's notes still stand, once replacements, cancellations and repeats are taken out."""

from typing import NamedTuple

from coding_app.formats import limits
from coding_app.formats.limits import LimitError
from coding_app.formats.records import Change, Part

WITHDRAWING = (Change.REPLACEMENT, Change.CANCELLATION)
LONGEST_RECURRING_LINE = 200
# Of messages sent in the same second, these come after the original.
_TIE_BREAK = {Change.ADDENDUM: 1, Change.REPLACEMENT: 2, Change.CANCELLATION: 3}


class StandingNote(NamedTuple):
    part: Part
    text: str


def in_order_written(part: Part) -> tuple[float, int]:
    return part.order, _TIE_BREAK.get(part.change, 0)


class Succession:
    """Takes one chart's notes in the order in which they were written.

    | The note                                  | Its text   | Its codes and facts |
    |-------------------------------------------|------------|---------------------|
    | is for another patient                    | left out   | left out            |
    | repeats a text, with no other code        | left out   | left out            |
    | repeats a text, with another code         | read once  | count               |
    | is a whole chart, and a note stands       | left out   | left out            |
    | replaces or cancels a document            | that goes  | count               |
    | is anything else                          | stands     | count               |
    """

    def __init__(self) -> None:
        self.counted: list[Part] = []
        self.standing: list[StandingNote] = []

    def take(self, part: Part, text: str) -> str:
        """Returns why the note is left out, if it is."""
        first = self.counted[0] if self.counted else part
        if part.is_of_another_patient_than(first):
            return f"The same id is on {first.place}, for another patient."
        if part.change in WITHDRAWING:
            self._withdraw(part.document_ids)

        if self._is_repeat(part, text):
            if set(part.codes) <= set(first.codes) and not part.doubt:
                return f"It repeats {first.place}, and is read once."
        elif self.standing and part.change == Change.WHOLE:
            return f"The same id is on {first.place}, with another note."
        elif text:
            self._add(StandingNote(part, text))
        self.counted.append(part)
        return ""

    def _withdraw(self, document_ids: set[str]) -> None:
        """A message that names no document withdraws them all."""
        if not document_ids:
            self.standing = []
        self.standing = [note for note in self.standing if document_ids.isdisjoint(note.part.document_ids)]

    def _is_repeat(self, part: Part, text: str) -> bool:
        same = [note for note in self.standing if note.text == text]
        # In a note that is stored a line a row, a short line may truly recur under another sequence number.
        is_numbered_line = part.order and not part.codes and not part.named_by_file
        if is_numbered_line and len(text) < LONGEST_RECURRING_LINE:
            return any(note.part.order == part.order for note in same)
        return bool(same)

    def _add(self, note: StandingNote) -> None:
        self.standing.append(note)
        if len(self.standing) > limits.NOTES_PER_CHART:
            raise LimitError("The number of notes with this id", f"{limits.NOTES_PER_CHART:,}")
        limits.check_note_length(sum(len(each.text) for each in self.standing))
