"""A coder's decisions about a chart's codes. Each is saved at once, and can be undone until the chart is finished."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.core import serializers
from django.utils import timezone

from coding_app.accounts.models import User
from coding_app.charts import lifecycle
from coding_app.charts.history import record
from coding_app.charts.models import Chart, Event
from coding_app.charts.validation import LONGEST_CODE, check_text, clean_reason
from coding_app.common.errors import InputError
from coding_app.engine.results import CodeScore, Scores
from coding_app.formats.limits import CODES_PER_CHART
from coding_app.review.changes import changing
from coding_app.review.conditions import group_offers
from coding_app.review.edits import check_chart
from coding_app.review.flags import review_flags
from coding_app.review.models import Decision, Origin, Override, PresentOnAdmission, UndoStep, Verdict
from coding_app.review.proposals import proposed_indicators, proposed_principal
from coding_app.review.worksheet import Worksheet
from coding_app.terminology.claims import RULE_NAMES, is_poa_exempt

Kind = Event.Kind
AS_PROPOSED = ", as proposed"


class _Sheet:
    """A locked chart during one step that can be undone."""

    def __init__(self, actor: User, chart: Chart) -> None:
        self.actor = actor
        self.chart = chart
        self.at = timezone.now()  # The step's events share it, which is how Undo finds them all.
        scores = chart.get_scores() or Scores([], [])
        categories = [CodeScore(entry.code, entry.probability, None) for entry in scores.shortlist if entry.choose]
        self.scores = {score.code: score for score in [*scores.suggestions, *categories, *scores.assigned]}
        # A code far down the ranking was never shown, so a coder who finds it owes the model nothing.
        self.shown = {code for entry in scores.shortlist for code in (entry.code, *entry.alternatives)}
        self.shown |= {score.swap_to or score.code for score in self.scores.values() if score.flags}
        self.scores |= {score.code: score for score in chart.get_added_scores()}
        self.decisions = {decision.code: decision for decision in chart.decisions.all()}
        rows = serializers.serialize("json", [*self.decisions.values(), *chart.overrides.all()])
        self.step = UndoStep(chart=chart, codes=list(chart.codes), rows=rows)

    def read(self, raw: str) -> str:
        check_text(raw, "The code", LONGEST_CODE)
        return self.chart.system.normalise(raw)

    def present(self, raw: str) -> str:
        code = self.read(raw)
        if code not in self.chart.codes:
            raise InputError(f"{code} is not on this chart.")
        return code

    def put(self, raw: str, position: int) -> str:
        """Add the code, unless it is there."""
        code, system = self.read(raw), self.chart.system
        if code not in self.chart.codes:
            if code not in system and code not in self.chart.submitted_codes:
                raise InputError(f"{code} is not a code in {system.label}.")
            if code in system and not system.is_assignable(code):
                raise InputError(f"{code} is a range of codes. Choose one within it.")
            if len(self.chart.codes) >= CODES_PER_CHART:
                raise InputError(f"A chart can have at most {CODES_PER_CHART} codes.")
            self.chart.codes.insert(position, code)
        return code

    def remove(self, code: str) -> None:
        self.chart.codes = [other for other in self.chart.codes if other != code]
        self.chart.overrides.filter(code=code).delete()

    def decide(self, code: str, **values: object) -> Decision:
        """Change a code's decision. A verdict also notes what the model said when it was given."""
        decision = self.decisions.get(code) or Decision(chart=self.chart, code=code, code_system=self.chart.code_system)
        if "verdict" in values or decision.pk is None:
            score = self.scores.get(code)
            decision.origin = decision.origin or self._origin(code, values.get("verdict"))
            decision.version_id = self.chart.scoring.version_id if score else None
            decision.probability, decision.flags = (score.probability, score.flags) if score else (None, [])
            decision.user, decision.at = self.actor, timezone.now()
        for name, value in values.items():
            setattr(decision, name, value)
        decision.save()
        self.decisions[code] = decision
        return decision

    def _origin(self, code: str, verdict: object) -> Origin:
        if code in self.chart.submitted_codes:
            return Origin.SUBMITTED
        return Origin.SUGGESTED if code in self.shown or verdict == Verdict.REJECTED else Origin.MANUAL

    def confirm(self, code: str, **values: object) -> Decision:
        return self.decide(code, verdict=Verdict.ACCEPTED, reason="", swapped_to="", **values)

    def accept(self, raw: str) -> str:
        decision = self.confirm(self.put(raw, len(self.chart.codes)))
        self.tell(Kind.ACCEPTED, decision.code, decision.get_origin_display(), decision)
        return decision.code

    def set_poa(self, raw: str, poa: str, remark: str = "") -> None:
        code = self.present(raw)
        if poa and poa not in PresentOnAdmission.values:
            raise InputError(f"Present on admission must be one of {', '.join(PresentOnAdmission.values)}, or empty.")
        if poa and is_poa_exempt(self.chart.system, code):
            raise InputError(f"{code} is exempt from present-on-admission reporting.")
        self.tell(Kind.POA, code, (self.decide(code, poa=poa).get_poa_display() or "Cleared") + remark)

    def tell(self, kind: Event.Kind, code: str, text: str = "", basis: Decision | None = None) -> None:
        if basis and basis.probability is not None:
            text = f"{text} (probability {basis.probability:.2f})".strip()
        version_id = basis.version_id if basis else None
        self.step.event = record(self.actor, self.chart, kind, code=code, text=text, version_id=version_id, at=self.at)
        self.step.save()


@contextmanager
def _deciding(actor: User, chart: Chart, revision: int | None) -> Iterator[_Sheet]:
    with changing(actor, chart, revision) as locked:
        lifecycle.make(locked, lifecycle.DECIDE, actor)
        yield _Sheet(actor, locked)
        review_flags(locked)


def accept(*, actor: User, chart: Chart, code: str, revision: int | None = None) -> Chart:
    """Add a code, suggested or not, or confirm one that is on the chart."""
    with _deciding(actor, chart, revision) as sheet:
        sheet.accept(code)
    return sheet.chart


def accept_sure(*, actor: User, chart: Chart, codes: Sequence[str] | None = None, revision: int | None = None) -> Chart:
    """Accept the sure suggestions as one step. `codes` are those that the coder saw, which rescoring cannot change."""
    with _deciding(actor, chart, revision) as sheet:
        if codes is None:
            codes = group_offers(Worksheet(sheet.chart, for_page=False)).sure_codes
        if not codes:
            raise InputError("There is no sure suggestion to accept.")
        for code in dict.fromkeys(map(sheet.read, codes)):
            sheet.accept(code)
    return sheet.chart


def confirm(
    *, actor: User, chart: Chart, principal: str, indicators: Mapping[str, str], revision: int | None = None
) -> Chart:
    """Confirm the proposals that the coder saw, as one step. The principal diagnosis may be empty, or not yet added."""
    with _deciding(actor, chart, revision) as sheet:
        _confirm(sheet, principal, indicators)
    return sheet.chart


def confirm_proposals(
    *, actor: User, chart: Chart, principal: bool = True, poa: bool = True, revision: int | None = None
) -> Chart:
    """Confirm whatever is proposed now: the principal diagnosis, the indicators, or both."""
    with _deciding(actor, chart, revision) as sheet:
        worksheet = Worksheet(sheet.chart, for_page=False)
        first = proposed_principal(worksheet) if principal else None
        _confirm(sheet, first.row.code if first else "", proposed_indicators(worksheet, first) if poa else {})
    return sheet.chart


def _confirm(sheet: _Sheet, principal: str, indicators: Mapping[str, str]) -> None:
    if not principal and not indicators:
        raise InputError("There is no proposal to confirm.")
    if principal:
        principal = sheet.accept(principal)
        _place(sheet.chart.codes, principal, 0)
        sheet.tell(Kind.MOVED, principal, f"Made the principal diagnosis{AS_PROPOSED}")
    for code, poa in indicators.items():
        sheet.set_poa(code, poa, AS_PROPOSED)


def reject(*, actor: User, chart: Chart, code: str, reason: str, revision: int | None = None) -> Chart:
    """Turn down a suggestion, or take a code off the chart."""
    with _deciding(actor, chart, revision) as sheet:
        code, reason = sheet.read(code), clean_reason(reason)
        if code not in sheet.chart.codes and code not in sheet.scores:
            raise InputError(f"{code} is neither on this chart nor suggested for it.")
        sheet.remove(code)
        sheet.tell(Kind.REJECTED, code, reason, sheet.decide(code, verdict=Verdict.REJECTED, reason=reason))
    return sheet.chart


def swap(*, actor: User, chart: Chart, code: str, to: str, revision: int | None = None) -> Chart:
    """Put another code in this one's place. It inherits present-on-admission and attached evidence."""
    with _deciding(actor, chart, revision) as sheet:
        code = sheet.present(code)
        if sheet.read(to) == code:
            raise InputError(f"Choose a code other than {code}.")
        position = sheet.chart.codes.index(code)
        sheet.remove(code)
        to = sheet.put(to, position)
        if sheet.chart.codes.index(to) > position:  # It was already on the chart, further down.
            _place(sheet.chart.codes, to, position)
        old = sheet.decide(code, verdict=Verdict.REJECTED, reason=f"Replaced by {to}", swapped_to=to)
        own = sheet.decisions.get(to) or Decision()
        poa = "" if is_poa_exempt(sheet.chart.system, to) else own.poa or old.poa
        sheet.tell(Kind.SWAPPED, code, f"For {to}", sheet.confirm(to, poa=poa, evidence=own.evidence or old.evidence))
    return sheet.chart


def move(*, actor: User, chart: Chart, code: str, position: int, revision: int | None = None) -> Chart:
    """Position 0 is the principal diagnosis."""
    with _deciding(actor, chart, revision) as sheet:
        code = sheet.present(code)
        if not 0 <= position < len(sheet.chart.codes):
            raise InputError(f"The position must be from 0 to {len(sheet.chart.codes) - 1}.")
        _place(sheet.chart.codes, code, position)
        sheet.tell(Kind.MOVED, code, f"To place {position + 1}" if position else "Made the principal diagnosis")
    return sheet.chart


def _place(codes: list[str], code: str, position: int) -> None:
    codes.remove(code)
    codes.insert(position, code)


def set_poa(*, actor: User, chart: Chart, code: str, poa: str, revision: int | None = None) -> Chart:
    """An empty `poa` clears the indicator."""
    with _deciding(actor, chart, revision) as sheet:
        sheet.set_poa(code, poa)
    return sheet.chart


def attach_evidence(
    *, actor: User, chart: Chart, code: str, start: int, end: int, revision: int | None = None
) -> Chart:
    """Tie a stretch of the note to a code, which is accepted if it is not on the chart yet."""
    with _deciding(actor, chart, revision) as sheet:
        if not 0 <= start < end <= len(sheet.chart.text):
            raise InputError("The evidence must be a stretch of the note.")
        adding = sheet.read(code) not in sheet.chart.codes
        code = sheet.put(code, len(sheet.chart.codes))
        known = sheet.decisions.get(code) or Decision()
        save: Callable[..., Decision] = sheet.confirm if adding else sheet.decide
        decision = save(code, evidence=sorted({*map(tuple, known.evidence), (start, end)}))
        if adding:
            text = f"{decision.get_origin_display()}, with characters {start} to {end} as evidence"
            sheet.tell(Kind.ACCEPTED, code, text, decision)
        else:
            sheet.tell(Kind.EVIDENCE, code, f"Characters {start} to {end}")
    return sheet.chart


def override(*, actor: User, chart: Chart, code: str, rule: str, reason: str, revision: int | None = None) -> Chart:
    """Let a code stand against an edit that has real exceptions."""
    with _deciding(actor, chart, revision) as sheet:
        code, reason = sheet.present(code), clean_reason(reason)
        broken = {edit.violation.rule: edit.violation for edit in check_chart(sheet.chart).of(code)}
        if rule not in broken:
            raise InputError(f"{code} does not break that rule.")
        if broken[rule].blocking:
            raise InputError(f"This edit cannot be overridden. {broken[rule].message}")
        values = {"reason": reason, "user": actor}
        Override.objects.update_or_create(chart=sheet.chart, code=code, rule=rule, defaults=values)
        sheet.tell(Kind.OVERRIDDEN, code, f"{RULE_NAMES[rule]}: {reason}")
    return sheet.chart


def undo(*, actor: User, chart: Chart, revision: int | None = None) -> Chart:
    """Take back the latest decision, if it is the user's own. The history keeps both it and its undoing."""
    with changing(actor, chart, revision) as chart:
        lifecycle.make(chart, lifecycle.DECIDE, actor)
        step = chart.undo_steps.order_by("id").last()
        if step is None:
            raise InputError("There is nothing to undo.")
        if step.event.user_id != actor.pk:
            raise InputError(f"The latest decision is {step.event.user}'s, and only they can undo it. Make a new one.")
        chart.codes = step.codes
        chart.decisions.all().delete()
        chart.overrides.all().delete()
        for row in serializers.deserialize("json", step.rows, ignorenonexistent=True):
            row.save()
        for event in chart.events.filter(at=step.event.at, user=actor, pk__lte=step.event_id, code__gt=""):
            record(actor, chart, Kind.UNDONE, code=event.code, text=event.get_kind_display())
        step.delete()
        review_flags(chart)
    return chart
