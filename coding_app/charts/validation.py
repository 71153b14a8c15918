"""What a chart must be like before it is stored."""

import re

from coding_app.errors import InputError

LONGEST_CODE = 40
LONGEST_REASON = 2_000
OLDEST_AGE = 130

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses the first, and UTF-8 the others.


def check_text(text: str, what: str, longest: int, *, required: bool = True) -> None:
    """`what` names the value in the message, as in "The note"."""
    if required and not text.strip():
        raise InputError(f"{what} is empty.")
    if len(text) > longest:
        raise InputError(f"{what} has {len(text):,} characters, and the limit is {longest:,}.")
    if found := _UNSTORABLE.search(text):
        raise InputError(f"{what} holds U+{ord(found[0]):04X} at position {found.start()}, which is not text.")


def clean_reason(reason: str, what: str = "The reason") -> str:
    check_text(reason, what, LONGEST_REASON)
    return reason.strip()
