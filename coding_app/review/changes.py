"""What every change to a chart goes through: the role, the lock and the revision."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from coding_app.accounts.models import Role, User
from coding_app.accounts.roles import require_role
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart
from coding_app.charts.services import lock

STALE = "This chart was changed in another tab or by someone else since you loaded it."


def begin(actor: User) -> None:
    """Check that the user may code, and make their requests take turns, with each other and with a deactivation."""
    require_role(actor, Role.CODER, Role.AUDITOR)
    require_role(User.objects.select_for_update(no_key=True).get(pk=actor.pk), Role.CODER, Role.AUDITOR)


@contextmanager
def changing(actor: User, chart: Chart, revision: int | None) -> Iterator[Chart]:
    """Yield the locked chart, and save it as its next revision. A caller who saw an older one is refused."""
    with transaction.atomic():
        begin(actor)
        chart = lock(chart)
        if revision is not None and revision != chart.revision:
            raise Conflict(STALE)
        yield chart
        chart.revision += 1
        chart.save()
