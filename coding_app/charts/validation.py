"""What a chart must be like before it is stored."""

from datetime import date, timedelta

from django.utils import timezone

from coding_app.common.decoding import UNSTORABLE
from coding_app.common.errors import InputError, TooLarge
from coding_app.formats import limits

LONGEST_CODE = 40
LONGEST_REASON = 2_000


def check_text(text: str, what: str, longest: int, *, required: bool = True) -> None:
    """`what` names the value in the message, as in "The note"."""
    if required and not text.strip():
        raise InputError(f"{what} is empty.")
    if len(text) > longest:
        refusal = TooLarge if longest in (limits.NOTE_CHARACTERS, limits.ID_CHARACTERS) else InputError
        raise refusal(f"{what} has {len(text):,} characters, and the limit is {longest:,}.")
    if found := UNSTORABLE.search(text):
        raise InputError(f"{what} holds U+{ord(found[0]):04X} at position {found.start()}, which is not text.")


def clean_reason(reason: str, what: str = "The reason") -> str:
    check_text(reason, what, LONGEST_REASON)
    return reason.strip()


def date_remarks(discharged: date | None) -> list[str]:
    """De-identified data has shifted dates, so one in the future is remarked on and not refused."""
    if discharged and discharged > timezone.localdate() + timedelta(days=1):  # Another time zone may be a day ahead.
        return [f"The discharge date, {discharged}, is in the future. Check it, unless the dates are shifted."]
    return []
