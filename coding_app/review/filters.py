"""Choosing and ordering charts, in the same way for the queue, the exports and the API."""

from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.charts.models import Chart, ChartQuerySet, Purpose, State, claim_cutoff
from coding_app.common.errors import InputError
from coding_app.terminology import load_code_system

ORDERS = {"priority": ("-priority", "id"), "age": ("id",), "risk": ("-risk", "id"), "newest": ("-id",)}
ORDER_LABELS = {"priority": "Priority", "age": "Oldest first", "risk": "Risk", "newest": "Newest first"}
STATE_LABELS = {
    "todo": "To do",
    "ready": "Ready",
    "in_progress": "In progress",
    "held": "On hold",
    "scoring": "Being scored",
    "set_aside": "Set aside",
    "finished": "Finished",
    "history": "Coded history",
}
_STORED_STATES = {
    "todo": [State.OPEN, State.HELD, State.WAITING, State.SET_ASIDE],
    "ready": [State.OPEN],
    "held": [State.HELD],
    "scoring": [State.WAITING],
    "set_aside": [State.SET_ASIDE],
    "finished": [State.FINISHED],
    "history": [State.HISTORY],
}
_FEW = 500
_FLAGS = {"missing": Q(missing_count__gt=0), "doubtful": Q(doubtful_count__gt=0)}


@dataclass(frozen=True)
class QueueFilter:
    """An empty value filters nothing. `assignee` is "me", "nobody" or a username.

    `search` finds part of a chart's or patient's id, or a code and those beneath it.
    With `in_notes` it also finds words in the note.
    """

    state: str = ""
    purpose: str = ""
    assignee: str = ""
    flag: str = ""
    demo: str = ""
    finished_from: date | None = None
    finished_to: date | None = None
    search: str = field(default="", repr=False)
    in_notes: bool = False
    order: str = "priority"

    def __post_init__(self) -> None:
        choices = {"state": STATE_LABELS, "purpose": Purpose.values, "flag": _FLAGS, "demo": ("real", "demo")}
        for name, allowed in (*choices.items(), ("order", ORDERS)):
            if getattr(self, name) not in ("", *allowed):
                raise InputError(f"The {name} must be one of {', '.join(allowed)}.")

    def charts(self, user: User | None = None) -> ChartQuerySet:
        charts = self._in_any_state(user).order_by(*ORDERS[self.order or "priority"])
        if self.state == "in_progress":
            return charts.claimed()
        if self.state == "ready":
            charts = charts.exclude(claim_seen_at__gte=claim_cutoff())
        states = _STORED_STATES.get(self.state, State.values)
        if len(states) == 1 and self.order != "risk":
            return charts.filter(state=states[0])
        # Put as a negation, it makes SQLite read the order's index instead of sorting every chart in the state.
        return charts.exclude(state__in=[state for state in State.values if state not in states])

    def counts(self, user: User | None = None) -> dict[str, int]:
        """How many charts each value of `state` would give."""
        charts = self._in_any_state(user)
        if self.search:  # A search has to read the table, which is far quicker straight through than by state.
            stored = charts.aggregate(**{state: Count("pk", filter=Q(state=state)) for state in State.values})
        else:
            stored = dict(charts.values_list("state").annotate(Count("pk")))
        counts = {name: sum(stored.get(state, 0) for state in states) for name, states in _STORED_STATES.items()}
        claimed = charts.claimed().count()
        return counts | {"in_progress": claimed, "ready": counts["ready"] - claimed, "": sum(stored.values())}

    def _in_any_state(self, user: User | None) -> ChartQuerySet:
        wanted = _FLAGS.get(self.flag, Q())
        if self.purpose:
            wanted &= Q(purpose=self.purpose)
        if self.demo:
            wanted &= Q(is_demo=self.demo == "demo")
        if self.assignee:
            wanted &= self._assigned(user)
        if self.finished_from:
            wanted &= Q(finished_at__gte=_moment(self.finished_from, time.min))
        if self.finished_to:
            wanted &= Q(finished_at__lte=_moment(self.finished_to, time.max))
        return Chart.objects.filter(wanted & self._searched)

    def _assigned(self, user: User | None) -> Q:
        if self.assignee in ("me", "nobody"):
            return Q(assignee=user if self.assignee == "me" else None)
        named = User.objects.named(self.assignee)
        return Q(assignee=named) if named else Q(pk__in=[])

    @cached_property
    def _searched(self) -> Q:
        """A search reads every row. If it finds few, their ids spare counting and paging from doing so again."""
        words = self.search.strip()
        if not words:
            return Q()
        found = Q(external_id__icontains=words) | Q(patient_id__icontains=words)
        system = load_code_system(settings.CODE_SYSTEM)
        if system.normalise(words) in system or "." in words:
            found |= Q(codes__icontains=f'"{system.normalise(words)}')
        if self.in_notes:
            found |= Q(note__text__icontains=words)
        ids = list(Chart.objects.filter(found).values_list("pk", flat=True)[:_FEW])
        return Q(pk__in=ids) if len(ids) < _FEW else found


def _moment(day: date, clock: time) -> datetime:
    # The calendar's first and last days overflow on their way to UTC.
    day = min(max(day, date(1900, 1, 1)), date(9000, 1, 1))
    return datetime.combine(day, clock, timezone.get_current_timezone())


def _assignees() -> list[tuple[str, str]]:
    names = User.objects.values_list("username", flat=True)
    return [("", "Anyone"), ("me", "Me"), ("nobody", "Nobody"), *((name, name) for name in names)]


class QueueFilterForm(forms.Form):
    """`search` may quote a note, so a form that shows it must be POSTed."""

    state = forms.ChoiceField(choices=[("", "All"), *STATE_LABELS.items()], required=False)
    purpose = forms.ChoiceField(choices=[("", "Any"), *Purpose.choices], required=False)
    assignee = forms.ChoiceField(label="Assigned to", choices=_assignees, required=False)
    flag = forms.ChoiceField(
        label="Flags", choices=[("", "Any"), ("missing", "Likely missing"), ("doubtful", "Doubtful")], required=False
    )
    demo = forms.ChoiceField(
        label="Data", choices=[("", "All"), ("real", "Real"), ("demo", "Synthetic")], required=False
    )
    finished_from = forms.DateField(widget=forms.DateInput({"type": "date"}), required=False)
    finished_to = forms.DateField(widget=forms.DateInput({"type": "date"}), required=False)
    search = forms.CharField(max_length=200, required=False)
    in_notes = forms.BooleanField(label="Also in notes", required=False)
    order = forms.ChoiceField(choices=ORDER_LABELS, required=False)

    def to_filter(self) -> QueueFilter:
        """Raises InputError rather than ignore a value, which would widen the selection in silence."""
        if self.is_bound and not self.is_valid():
            name, errors = next(iter(self.errors.items()))
            raise InputError(f"{self[name].label}: {errors[0]}")
        values: dict[str, Any] = self.cleaned_data if self.is_bound else {}
        return QueueFilter(**values)
