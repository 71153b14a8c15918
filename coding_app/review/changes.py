"""What every change to a chart goes through: the role, the lock, the revision, the history and the access log."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart, Event
from coding_app.charts.services import lock


def begin(actor: User) -> None:
    """Check that the user may code, and make their requests take turns, so that they end with one claim."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)


@contextmanager
def changing(actor: User, chart: Chart, revision: int | None) -> Iterator[Chart]:
    """Yield the locked chart, and save it as its next revision. A caller who saw an older one is refused."""
    with transaction.atomic():
        begin(actor)
        chart = lock(chart)
        if revision is not None and revision != chart.revision:
            raise Conflict("This chart was changed in another tab or by someone else since you loaded it.")
        yield chart
        chart.revision += 1
        chart.save()


def record(
    actor: User | None, chart: Chart, kind: Event.Kind, *, code: str = "", text: str = "", version_id: int | None = None
) -> Event:
    """Codes and reasons go to the chart's history, which is deleted with it, and never to the access log."""
    record_access(user=actor, action=Action.CHANGE, target=chart.log_target, detail=kind.label.lower())
    return Event.objects.create(chart=chart, user=actor, kind=kind, code=code, text=text, version_id=version_id)
