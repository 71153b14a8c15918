"""Three users do random things to three charts. A plain record of what they were told is held against the database."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.accounts.services import update_user
from coding_app.charts.models import CLAIM_IDLE_LIMIT, Chart, Event, State
from coding_app.charts.scoring import store_scores
from coding_app.charts.services import add_addendum
from coding_app.common.errors import InputError
from coding_app.registry.services import active_version
from coding_app.review import audits, claims, decisions, workflow
from coding_app.review.models import Audit
from tests.charts.samples import SUBMITTED, fresh, scored_chart, scores

CODES = [*SUBMITTED, "427.31", "285.9", "274.9"]
WEIGHTS = {
    "claim_next": 3, "claim": 2, "release": 2, "accept": 5, "reject": 3, "undo": 4, "finish": 5, "hold": 3, "resume": 4,
    "addendum": 1, "score": 4, "assign": 2, "lapse": 2, "reopen": 4, "send_to_review": 1, "draw": 4, "judge": 6,
    "deactivate": 1, "reactivate": 3,
}  # fmt: skip
FOR_AUDITORS = {"assign", "send_to_review", "draw", "judge"}
MAY_CHANGE_THE_OWNER = {"assign", "release", "send_to_review", "deactivate"}


class Ward:
    def __init__(self, seed, users):
        self.random, self.users = random.Random(seed), users
        self.charts = [scored_chart() for _ in range(3)]
        self.codes = {chart: list(SUBMITTED) for chart in self.charts}
        self.verdicts = {chart: {} for chart in self.charts}
        self.undoable = {chart: [] for chart in self.charts}
        self.working = {}  # Who was last told that they have each chart, while that claim lasts.

    def has_it(self, user, chart):
        assert self.working.get(chart, user) == user, "two users have one chart"
        assert fresh(chart).assignee in (None, user) or user.can_audit, "a coder has someone else's chart"
        self.working[chart] = user

    def decided(self, user, chart, code, verdict, codes):
        self.has_it(user, chart)
        self.undoable[chart].append((user, self.codes[chart], self.verdicts[chart]))
        self.codes[chart], self.verdicts[chart] = codes, self.verdicts[chart] | {code: (verdict, user.username)}

    def claim_next(self, user, _):
        if chart := claims.claim_next(actor=user):
            self.has_it(user, chart)

    def claim(self, user, chart):
        self.has_it(user, claims.claim(actor=user, chart=chart))

    def release(self, user, chart):
        claims.release(actor=user, chart=chart)
        assert self.working.pop(chart, user) == user

    def accept(self, user, chart):
        code = self.random.choice(CODES)
        decisions.accept(actor=user, chart=chart, code=code)
        self.decided(user, chart, code, "accepted", list(dict.fromkeys([*self.codes[chart], code])))

    def reject(self, user, chart):
        code = self.random.choice(CODES)
        decisions.reject(actor=user, chart=chart, code=code, reason="No")
        self.decided(user, chart, code, "rejected", [other for other in self.codes[chart] if other != code])

    def undo(self, user, chart):
        self.has_it(user, decisions.undo(actor=user, chart=chart))
        author, self.codes[chart], self.verdicts[chart] = self.undoable[chart].pop()
        assert author == user

    def finish(self, user, chart):
        self.has_it(user, workflow.finish(actor=user, chart=chart))
        del self.working[chart]
        self.undoable[chart] = []

    def hold(self, user, chart):
        self.has_it(user, workflow.hold(actor=user, chart=chart, reason="A question"))
        del self.working[chart]

    def resume(self, user, chart):
        if workflow.resume(actor=user, chart=chart).holder:
            self.has_it(user, chart)

    def addendum(self, user, chart):
        add_addendum(actor=user, chart=chart, text=f"Late result {self.random.random()}.")

    def score(self, *_):
        store_scores(active_version(), {chart: scores() for chart in Chart.objects.filter(state=State.WAITING)})

    def assign(self, user, chart):
        earlier, owner = fresh(chart).assignee, self.random.choice([None, *self.users])
        is_assigned = workflow.assign(actor=user, chart_ids=[chart.pk], assignee=owner)
        holder = self.working.get(chart)
        if is_assigned and holder and (holder != owner if owner else holder == earlier):
            del self.working[chart]

    def lapse(self, _, chart):
        Chart.objects.filter(pk=chart.pk).exclude(holder=None).update(claim_seen_at=timezone.now() - CLAIM_IDLE_LIMIT)
        self.working.pop(chart, None)

    def reopen(self, user, chart):
        workflow.reopen(actor=user, chart=chart, reason="Again")

    def send_to_review(self, user, chart):
        workflow.send_to_review(actor=user, reasons={chart.pk: "Doubtful"})

    def draw(self, user, _):
        audits.draw_sample(actor=user, size=3, sampling="risk")

    def judge(self, user, _):
        audit = Audit.objects.filter(closed_at=None, chart__state=State.FINISHED).first()
        if audit is None:
            raise InputError("No audit is waiting.")
        if self.random.random() < 0.7:
            audits.return_to_coder(actor=user, audit=audit, reasons={"": "Look again"})
        else:
            audits.approve(actor=user, audit=audit)

    def deactivate(self, user, _):
        update_user(actor=None, user=user, role=user.role, is_active=False)
        self.working = {chart: holder for chart, holder in self.working.items() if holder != user}

    def reactivate(self, *_):
        for user in self.users:
            update_user(actor=None, user=user, role=user.role, is_active=True)

    def check(self, action, user, before, last_event):
        for was, chart in zip(before, Chart.objects.order_by("pk"), strict=True):
            verdicts = {row.code: (row.verdict, row.user.username) for row in chart.decisions.select_related("user")}
            assert (chart.codes, verdicts) == (self.codes[chart], self.verdicts[chart])
            assert (chart.holder if chart.is_claimed else None) == self.working.get(chart)
            assert chart.state == State.FINISHED or chart.assignee is None or chart.assignee.is_active
            if chart.assignee != was.assignee:
                logged = chart.events.filter(pk__gt=last_event, kind=Event.Kind.ASSIGNED).last()
                assert logged and logged.text.startswith(f"To {chart.assignee or 'nobody'}")
                is_taken_up = was.assignee is None and chart.assignee == user
                assert (
                    is_taken_up or action in MAY_CHANGE_THE_OWNER or not User.objects.get(pk=was.assignee_id).is_active
                )


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow)])
def test_no_decision_is_lost_no_chart_has_two_holders_and_no_owner_changes_unlogged(coder, other_coder, auditor, seed):
    ward, done = Ward(seed, [coder, other_coder, auditor]), Counter()
    for _ in range(500):
        [action] = ward.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        user, chart = ward.random.choice(ward.users), ward.random.choice(ward.charts)
        if ward.random.random() < 0.6:  # Otherwise nearly everything would be refused.
            owner = ward.working.get(chart) or fresh(chart).assignee or user
            user = auditor if action in FOR_AUDITORS else ward.users[ward.users.index(owner)]
        before, last_event = list(Chart.objects.order_by("pk")), Event.objects.last().pk
        with suppress(InputError, PermissionDenied):
            getattr(ward, action)(user, chart)
            done[action] += 1
        ward.check(action, user, before, last_event)
    assert done.keys() == WEIGHTS.keys(), f"too much was refused: {done}"
