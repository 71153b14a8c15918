"""Ages, sexes and dates, as tables and messages write them. A value that cannot be read raises ValueError."""

import re
from datetime import date, datetime, timedelta
from enum import StrEnum

from coding_app.encounter import OLDEST_AGE

MASKED_AGE = 90  # De-identified data shifts ages over 89 to about 300. They mean "90 or over".
MISSING = {"", "-", "na", "n/a", "nan", "nat", "none", "null", "unknown", "unk", "\\n", "#n/a", "___"}

_SEXES = {"f": "F", "female": "F", "woman": "F", "w": "F", "m": "M", "male": "M", "man": "M"}
_AGE = re.compile(r"(>=?|≥)?\s*(\d{1,3})(?:[.,]\d+)?\s*(\+|or over|or older|y[a-z./ ]*|m[a-z]*|w[a-z]*|d[a-z]*)?")
_UNITS_PER_YEAR = {"m": 12, "w": 52, "d": 365}
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?!\d)")
_NAMED_MONTH = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def read_sex(written: str) -> str | None:
    word = written.strip().lower()
    if word in MISSING | {"u", "un", "o", "other", "x"}:
        return None
    if word not in _SEXES:
        raise ValueError
    return _SEXES[word]


def read_age(written: str) -> int | None:
    word = written.strip().lower()
    if word in MISSING:
        return None
    if not (match := _AGE.fullmatch(word)):
        raise ValueError
    age = (int(match[2]) + (match[1] == ">")) // _UNITS_PER_YEAR.get((match[3] or "y")[0], 1)
    if OLDEST_AGE < age < 200:
        raise ValueError
    return age if age <= OLDEST_AGE else MASKED_AGE


def age_on(day: date, birth: date) -> int | None:
    age = day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))
    return None if age < 0 else age if age <= OLDEST_AGE else MASKED_AGE


def date_readings(written: str) -> dict[DateOrder, date]:
    """The date under each order of day and month that gives one."""
    written = written.strip()
    if match := _YEAR_LAST.match(written):
        first, second, year = map(int, match.groups())
        if len(match[3]) == 2:
            year += 2000 if 2000 + year <= date.today().year else 1900
        orders = {DateOrder.DAY_FIRST: (second, first), DateOrder.MONTH_FIRST: (first, second)}
        readings = {order: date(year, *pair) for order, pair in orders.items() if pair[0] <= 12}
        if not readings:
            raise ValueError
        return readings
    return dict.fromkeys(DateOrder, _unambiguous_date(written))


def _unambiguous_date(written: str) -> date:
    if match := _YEAR_FIRST.match(written):
        return date(*(int(number) for number in match.groups() if number))
    if re.fullmatch(r"\d{5}([.,]\d+)?", written):
        return _SPREADSHEET_EPOCH + timedelta(days=int(written[:5]))
    words = " ".join(re.sub(r"[-,./]|(?<=\d)(st|nd|rd|th)\b", " ", written).split()[:3])
    for layout in _NAMED_MONTH:
        try:
            return datetime.strptime(words, layout).date()
        except ValueError:
            continue
    raise ValueError


def read_date(written: str, order: DateOrder | None) -> date | None:
    """None if there is no date, or if it depends on an order that is not known."""
    try:
        readings = date_readings(written) if written else {}
    except ValueError:
        return None
    days = set(readings.values())
    return days.pop() if len(days) == 1 else readings.get(order) if order else None
