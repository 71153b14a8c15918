"""Writing a chart's history."""

from datetime import datetime

from django.utils import timezone

from coding_app.accounts.models import Action, User
from coding_app.charts.models import Chart, Event


def record(
    actor: User | None,
    chart: Chart,
    kind: Event.Kind,
    *,
    code: str = "",
    text: str = "",
    version_id: int | None = None,
    at: datetime | None = None,
) -> Event:
    """Codes and reasons go to the chart's history, which is deleted with it, and never to the access log."""
    chart.log_access(actor, Action.CHANGE, kind.label.lower())
    at = at or timezone.now()
    return Event.objects.create(chart=chart, at=at, user=actor, kind=kind, code=code, text=text, version_id=version_id)
