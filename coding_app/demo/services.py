"""Loading the demo's synthetic charts."""

from collections.abc import Iterable

from django.conf import settings

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action
from coding_app.charts.models import Chart, Purpose
from coding_app.charts.services import Result, create_charts
from coding_app.demo.generator import generate_charts
from coding_app.demo.summaries import load_summaries
from coding_app.encounter import Case

HISTORY_CHARTS = 300
MISTAKE_RATE = 0.08  # Gives the corpus audit something to find.


def load_demo() -> int:
    """Add the demo charts that are not there yet, and return their number.

    The codes are ICD-9-CM, so an installation on another system gets only the written summaries, uncoded.
    """
    written = [summary.case for summary in load_summaries()]
    history = generate_charts(HISTORY_CHARTS, mistake_rate=MISTAKE_RATE)
    if settings.CODE_SYSTEM != "icd9cm":
        written, history = [case.with_codes(()) for case in written], []
    added = (
        _add((case for case in written if case.codes), Purpose.CHECK)
        + _add((case for case in written if not case.codes), Purpose.CODE)
        + _add(history, Purpose.HISTORY)
    )
    if added:
        record_access(
            user=None,
            action=Action.IMPORT,
            target="demo",
            detail=f"{added} synthetic charts",
            about=Chart.objects.filter(source="demo").subjects(),
        )
    return added


def _add(cases: Iterable[Case], purpose: Purpose) -> int:
    outcomes = create_charts(actor=None, charts=cases, purpose=purpose, is_demo=True, source="demo")
    return sum(outcome.result == Result.CREATED for outcome in outcomes)
