"""Suggestions gathered by the condition that they report."""

from dataclasses import dataclass

from coding_app.review.worksheet import Row, Worksheet


@dataclass(frozen=True)
class Condition:
    """`name` is empty for a code that stands alone."""

    name: str
    rows: list[Row]


@dataclass(frozen=True)
class Offers:
    """A condition is never split: it is among the `missing` if any of its codes is."""

    missing: list[Condition]
    others: list[Condition]

    @property
    def other_count(self) -> int:
        return sum(len(condition.rows) for condition in self.others)

    @property
    def sure_codes(self) -> list[str]:
        """In the order of the page."""
        return [row.code for condition in self.missing + self.others for row in condition.rows if row.is_sure]


def group_offers(sheet: Worksheet) -> Offers:
    """Conditions keep the order of their best codes."""
    by_lead: dict[str, list[Row]] = {}
    for row in sheet.missing + sheet.suggested:
        by_lead.setdefault(row.score.condition or row.code, []).append(row)
    missing = {row.code for row in sheet.missing}
    offers = Offers([], [])
    for lead, rows in by_lead.items():
        home = offers.missing if rows[0].code in missing else offers.others
        home.append(Condition(_name(sheet, lead, rows), _lead_first(lead, rows)))
    return offers


def _name(sheet: Worksheet, lead: str, rows: list[Row]) -> str:
    title = sheet.chart.system.title(lead)
    if lead in sheet.chart.codes:
        return f"With {lead} on the chart: {title}"
    return f"One condition: {title}" if len(rows) > 1 else ""


def _lead_first(lead: str, rows: list[Row]) -> list[Row]:
    """The order in which they are reported, and so accepted."""
    return sorted(rows, key=lambda row: row.code != lead)
