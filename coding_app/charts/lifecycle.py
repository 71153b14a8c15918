"""A chart's states, who may move it between them, and whose it is.

A chart has one owner, its assignee, who changes only in `_set_owner`, with a line in its history. A claim is only a
lock, which lapses. Every function here takes a locked chart, which the caller then saves.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto

from django.core.exceptions import PermissionDenied
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.charts.errors import Conflict
from coding_app.charts.history import record
from coding_app.charts.models import CODED, UNSCORED, Chart, ChartPriority, Event, State

QUEUE = "queue"  # As an end: open if the chart has its suggestions, else waiting for them.
UNFINISHED = (*UNSCORED, State.OPEN, State.HELD)
_NOT_OPEN: dict[str, str] = {
    State.WAITING: "This chart has not been scored yet.",
    State.SET_ASIDE: "This chart could not be scored.",
    State.HELD: "This chart is on hold. Resume it first.",
    State.FINISHED: "This chart is finished. Reopen it first.",
    State.HISTORY: "This chart is coded history. Reopen it first.",
}


# Who may make a move. Each raises if the user may not. A job or a command at the terminal always may.


def _anyone(user: User, chart: Chart) -> None:
    pass


def _whoever_may_code_it(user: User, chart: Chart) -> None:
    """Its owner, or anyone if it has none. An auditor may help with another's chart, and it stays the other's."""
    if chart.is_claimed and chart.holder_id != user.pk:
        raise Conflict(f"{chart.holder} is working on this chart.")
    if chart.assignee_id not in (None, user.pk) and not user.can_audit:
        raise Conflict(f"This chart is assigned to {chart.assignee}.")


def _holder_or_admin(user: User, chart: Chart) -> None:
    if chart.holder_id not in (None, user.pk) and not user.is_admin:
        raise PermissionDenied("Only an admin can release someone else's claim.")


def _owner_or_auditor(user: User, chart: Chart) -> None:
    if user.pk not in (chart.assignee_id, chart.finished_by_id) and not user.can_audit:
        raise PermissionDenied("Only its coder, an auditor or an admin can reopen a chart.")


def _auditor(user: User, chart: Chart) -> None:
    if not user.can_audit:
        raise PermissionDenied("This needs the role auditor.")


class Claim(Enum):
    KEPT = auto()
    TAKEN = auto()
    DROPPED = auto()


class Owner(Enum):
    KEPT = auto()
    ACTOR_IF_NONE = auto()  # Work on a chart that is nobody's makes it the worker's.
    NOBODY = auto()


@dataclass(frozen=True, eq=False)
class Move:
    starts: Collection[str]
    end: str | None  # None leaves the state as it is.
    who: Callable[[User, Chart], None]
    claim: Claim = Claim.KEPT
    owner: Owner = Owner.KEPT
    wrong_state: str = ""  # The refusal in any other state, if the state's own will not do.


OPEN, HELD, FINISHED, WAITING, ASIDE = State.OPEN, State.HELD, State.FINISHED, State.WAITING, State.SET_ASIDE

# fmt: off
#                     from           to        who                   the claim      the owner
SCORE          = Move(UNSCORED,      OPEN,     _anyone)
SET_ASIDE      = Move([WAITING],     ASIDE,    _anyone,              Claim.DROPPED)
RETRY          = Move([ASIDE],       WAITING,  _anyone)
CLAIM          = Move([OPEN, ASIDE], OPEN,     _whoever_may_code_it, Claim.TAKEN)
DECIDE         = Move([OPEN],        None,     _whoever_may_code_it, Claim.TAKEN,   Owner.ACTOR_IF_NONE)
HOLD           = Move([OPEN],        HELD,     _whoever_may_code_it, Claim.DROPPED, Owner.ACTOR_IF_NONE)
FINISH         = Move([OPEN],        FINISHED, _whoever_may_code_it, Claim.DROPPED, Owner.ACTOR_IF_NONE)
RELEASE        = Move(State.values,  None,     _holder_or_admin,     Claim.DROPPED)
RESUME         = Move([HELD],        OPEN,     _anyone,              wrong_state="This chart is not on hold.")
ADD_TO_NOTE    = Move(State.values,  QUEUE,    _anyone)
REOPEN         = Move(CODED,         QUEUE,    _owner_or_auditor,    wrong_state="This chart is not finished.")
RETURN         = Move([FINISHED],    QUEUE,    _auditor)
SEND_TO_REVIEW = Move(CODED,         QUEUE,    _auditor,             Claim.KEPT,    Owner.NOBODY)
ASSIGN         = Move(UNFINISHED,    None,     _auditor,             wrong_state="This chart is already coded.")
# fmt: on


def check(chart: Chart, move: Move, actor: User | None) -> None:
    if chart.state not in move.starts:
        raise Conflict(move.wrong_state or _NOT_OPEN.get(chart.state, "This chart is open."))
    if actor:
        move.who(actor, chart)


def obstacle(chart: Chart, move: Move, actor: User) -> str:
    """Why the user cannot make this move now, or nothing if they can."""
    try:
        check(chart, move, actor)
    except (Conflict, PermissionDenied) as refusal:
        return str(refusal)
    return ""


def make(chart: Chart, move: Move, actor: User | None, reason: str = "") -> None:
    """`reason` is shown on the chart, above any earlier ones, until it is finished."""
    check(chart, move, actor)
    _settle_claim(chart, move, actor)
    _settle_owner(chart, move, actor)
    if move.end:
        _enter(chart, move, actor)
    if reason and reason not in chart.attention.splitlines():
        chart.attention = f"{reason}\n{chart.attention}".strip()


def assign(chart: Chart, actor: User | None, owner: User | None, why: str = "") -> None:
    """A new owner is not kept out by someone else's claim, and an old one does not keep theirs."""
    check(chart, ASSIGN, actor)
    gives_way = chart.holder_id != owner.pk if owner else chart.holder_id == chart.assignee_id
    if gives_way:
        chart.holder = chart.claim_seen_at = None
    _set_owner(chart, actor, owner, why)


def release(chart: Chart, actor: User | None) -> None:
    """End the claim. A coder who took the chart from the queue thereby gives it back."""
    holder = chart.holder
    make(chart, RELEASE, actor)
    if holder:
        record(actor, chart, Event.Kind.RELEASED, text=f"Held by {holder}")
    if chart.is_self_assigned and chart.assignee == actor:
        _set_owner(chart, actor, None, "given back to the queue")


def _settle_claim(chart: Chart, move: Move, actor: User | None) -> None:
    if move.claim is Claim.DROPPED:
        chart.holder = chart.claim_seen_at = None
    elif move.claim is Claim.TAKEN and actor:
        if chart.holder_id != actor.pk:
            record(actor, chart, Event.Kind.CLAIMED)
        chart.holder, chart.claim_seen_at = actor, timezone.now()


def _settle_owner(chart: Chart, move: Move, actor: User | None) -> None:
    if move.owner is Owner.ACTOR_IF_NONE and chart.assignee_id is None:
        _set_owner(chart, actor, actor, "who began work on it")
        chart.is_self_assigned = True
    elif move.owner is Owner.NOBODY and chart.assignee_id:
        _set_owner(chart, actor, None, "for anyone to review")
    elif move.end == QUEUE and chart.assignee and not chart.assignee.is_active:
        _set_owner(chart, actor, None, f"as {chart.assignee} is deactivated")


def _set_owner(chart: Chart, actor: User | None, owner: User | None, why: str) -> None:
    chart.assignee, chart.is_self_assigned = owner, False
    record(actor, chart, Event.Kind.ASSIGNED, text=f"To {owner or 'nobody'}, {why}".removesuffix(", "))


def _enter(chart: Chart, move: Move, actor: User | None) -> None:
    if chart.state == State.SET_ASIDE and move is not CLAIM:
        chart.attention = chart.attention.partition("\n")[2]  # Its first line said why scoring failed.
    if move.end == QUEUE:
        chart.state = State.OPEN if chart.scored else State.WAITING
        chart.priority = ChartPriority.NORMAL if move is SEND_TO_REVIEW else ChartPriority.HIGH
        chart.finished_at = chart.finished_by = None
    elif move.end:
        chart.state = move.end
    if chart.state in (State.HELD, State.FINISHED):
        chart.is_self_assigned = False
    if chart.state == State.FINISHED:
        chart.attention, chart.finished_at, chart.finished_by = "", timezone.now(), actor
