"""The principal diagnosis and the indicators that the model proposes. Neither is a decision until it is confirmed."""

from dataclasses import dataclass

from coding_app.charts.models import Event
from coding_app.review.worksheet import Row, Worksheet


@dataclass(frozen=True)
class ProposedPrincipal:
    row: Row
    reason: str
    rivals: list[str]  # The codes that are offered in its place. Taking one answers the proposal.


def proposed_principal(sheet: Worksheet) -> ProposedPrincipal | None:
    """None once the coder has confirmed it, rejected it, or chosen otherwise."""
    code, codes = sheet.scores.principal, sheet.chart.codes
    if code is None or any(row.code == code for row in sheet.rejected):
        return None
    row = sheet.row(code)
    families = [[entry.code, *entry.alternatives] for entry in sheet.scores.shortlist]
    rivals = [other for family in families if code in family for other in family if other != code]
    is_replaced = code not in codes and any(rival in codes for rival in rivals)
    is_in_place = codes[:1] == [code] and row.decided
    if is_replaced or is_in_place or _is_sequenced(sheet, code):
        return None
    return ProposedPrincipal(row, sheet.scores.principal_reason, rivals)


def _is_sequenced(sheet: Worksheet, proposed: str) -> bool:
    """Whether a person has said what comes first. A move that was undone has no step, and finishing clears them all."""
    chart = sheet.chart
    moves = chart.undo_steps.filter(event__kind=Event.Kind.MOVED, event__code__in=[proposed, *chart.codes[:1]])
    return moves.exists() or chart.events.filter(kind=Event.Kind.FINISHED).exists()


def proposed_indicators(sheet: Worksheet, principal: ProposedPrincipal | None = None) -> dict[str, str]:
    """For the codes on the chart that have no indicator, and for a principal diagnosis that is about to join them."""
    rows = [*sheet.coded, principal.row] if principal else sheet.coded
    return {row.code: row.proposed_poa for row in rows if row.proposed_poa}
