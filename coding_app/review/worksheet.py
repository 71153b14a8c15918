"""What the workbench shows: the model's view of a chart with people's decisions laid over it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from coding_app.charts.models import Chart
from coding_app.engine.results import DOUBTS, CodeScore, Flag, Scores, ShortlistEntry, Span, Status
from coding_app.review.answers import short_answers
from coding_app.review.edits import Edit, check_chart
from coding_app.review.highlights import Highlight
from coding_app.review.models import Decision, Origin, Verdict
from coding_app.review.quotes import Quote, quote
from coding_app.review.tabular import NoteBlock, note_blocks
from coding_app.review.topic_view import Node, Tree
from coding_app.terminology.claims import conflicts_with_patient, is_poa_exempt

SURE = 0.8  # A suggestion this likely is accepted with the other sure ones, by one key.


@dataclass(frozen=True)
class Choice:
    code: str
    title: str
    probability: float | None
    answer: str = ""  # The few words of its title that answer the row's question.


@dataclass
class Row:
    """One code. With `must_choose` it is a category, and only its `choices` can be accepted."""

    code: str
    title: str
    score: CodeScore
    path: list[Node]
    decision: Decision | None
    choices: list[Choice] = field(default_factory=list)
    must_choose: bool = False
    better_evidence: list[Span] = field(default_factory=list)  # For the code that is offered as a swap.
    edits: list[Edit] = field(default_factory=list)
    poa_exempt: bool = False
    question: str = ""  # The detail that the note lacks. The choices are its answers.
    is_sure: bool = False
    quote: Quote | None = None
    notes: list[NoteBlock] = field(default_factory=list)

    def ask(self, question: str) -> None:
        answers = short_answers(self.title, [choice.title for choice in self.choices])
        self.choices = [replace(choice, answer=answer) for choice, answer in zip(self.choices, answers, strict=True)]
        self.question = question

    @property
    def proposed_poa(self) -> str:
        """Empty once a person has set the indicator."""
        is_settled = self.poa_exempt or bool(self.decision and self.decision.poa)
        return "" if is_settled else self.score.poa or ""

    @property
    def decided(self) -> bool:
        return bool(self.decision and self.decision.verdict)

    @property
    def flags(self) -> list[str]:
        """The flags that still call for attention. Edits are checked live instead."""
        flags = [flag for flag in self.score.flags if flag != Flag.EDIT]
        if self.decision is None or not self.decided:
            return flags
        if self.is_added_by_hand and not self.decision.evidence:
            # The model gives its view after the coder has added the code, so that stands until they confirm it.
            return [flag for flag in flags if flag != Flag.MISSING and flag not in self.decision.flags]
        return []

    @property
    def is_added_by_hand(self) -> bool:
        return bool(
            self.decision and (self.decision.origin, self.decision.verdict) == (Origin.MANUAL, Verdict.ACCEPTED)
        )

    @property
    def swap_to(self) -> str | None:
        return self.score.swap_to if self.flags or not self.decided else None

    @property
    def doubtful(self) -> bool:
        return not DOUBTS.isdisjoint(self.flags)

    @property
    def breaks_rule(self) -> bool:
        return any(edit.override is None for edit in self.edits)

    @property
    def qualifier(self) -> str:
        """How the note words the condition, if it never plainly affirms it."""
        statuses = [span.status for span in self.score.evidence]
        return "" if not statuses or Status.AFFIRMED in statuses else statuses[0]

    @property
    def evidence_count(self) -> int:
        attached = map(tuple, self.decision.evidence) if self.decision else ()
        return len({*((span.start, span.end) for span in self.score.evidence + self.better_evidence), *attached})

    def highlights(self, style: str) -> Iterator[Highlight]:
        if Flag.UNSUPPORTED in self.score.flags:
            style = "against"
        for span in self.score.evidence:
            label = f"{self.code} {self.title}" + ("" if span.status == Status.AFFIRMED else f" ({span.status})")
            yield Highlight(span.start, span.end, f"{style} {span.status}", label, self.code)
        for span in self.better_evidence:
            yield Highlight(span.start, span.end, f"coded {span.status}", f"Fits {self.score.swap_to}", self.code)
        for start, end in self.decision.evidence if self.decision else ():
            yield Highlight(start, end, "coded attached", f"{self.code}, attached by hand", self.code)


class Worksheet:
    """The chart's codes in order; then the undecided suggestions, likely missing ones first; then what was rejected."""

    def __init__(self, chart: Chart, *, for_page: bool = True) -> None:
        """Unless it is `for_page`, the rows lack what is only there to be read: the tree, quotes and notes."""
        self._for_page = for_page
        self.chart = chart
        self.scores = chart.get_scores() or Scores([], [])
        self.edits = check_chart(chart)
        self._tree = Tree(chart, with_probabilities=for_page)
        added = [score for score in chart.get_added_scores() if score.code in chart.codes]
        self._by_code = {score.code: score for score in [*self.scores.suggestions, *self.scores.assigned, *added]}
        self._decisions = {decision.code: decision for decision in chart.decisions.select_related("user")}
        rejected = [code for code, decision in self._decisions.items() if decision.verdict == Verdict.REJECTED]
        self._settled = {*chart.codes, *rejected}

        self.coded = [self._coded_row(code) for code in chart.codes]
        self.rejected = [self.row(code) for code in rejected]
        offered = list(self._offered_rows())
        for row in offered:
            row.is_sure = self._is_sure(row)
        self.missing = [row for row in offered if Flag.MISSING in row.flags]
        self.suggested = [row for row in offered if Flag.MISSING not in row.flags]
        self.doubtful_count = sum(row.doubtful for row in self.coded)
        self.open_flags = len(self.missing) + self.doubtful_count
        self.has_decisions = bool(self._decisions) or any(edit.override for edit in self.edits.edits)

    def row(self, code: str, score: CodeScore | None = None) -> Row:
        system, path = self.chart.system, self._tree.path(code)
        score = score or self._by_code.get(code) or CodeScore(code, None, path[-1].probability if path else None)
        row = Row(code, system.title(code), score, path, self._decisions.get(code))
        row.poa_exempt = is_poa_exempt(system, code)
        if self._for_page:
            row.quote = quote(self.chart.text, score.evidence[0]) if score.evidence else None
            row.notes = note_blocks(system, code)
        return row

    def _is_sure(self, row: Row) -> bool:
        """Likely, and with nothing to weigh: no digit to choose, no edit to break and no code to replace."""
        if (row.score.probability or 0) < SURE or row.must_choose or row.score.edits:
            return False
        if any(coded.swap_to == row.code for coded in self.coded):
            return False
        system = self.chart.system
        conflicts = conflicts_with_patient(system, row.code, age=self.chart.age, sex=self.chart.sex or None)
        return system.is_billable(row.code) and not conflicts

    def _choices(self, codes: list[str]) -> list[Choice]:
        probabilities = {code: self._by_code[code].probability for code in codes if code in self._by_code}
        return [Choice(code, self.chart.system.title(code), probabilities.get(code)) for code in dict.fromkeys(codes)]

    def _likeliest_children(self, code: str) -> list[str]:
        children = self.chart.system.children(code)
        return sorted(children, key=lambda child: -(child in self._by_code and self._by_code[child].probability or 0))

    def _coded_row(self, code: str) -> Row:
        row = self.row(code)
        row.edits = self.edits.of(code)
        better = [row.swap_to] if row.swap_to else []
        if better and better[0] in self._by_code:
            row.better_evidence = self._by_code[better[0]].evidence
        row.choices = self._choices([*better, *self._likeliest_children(code)])
        # Accepting an unspecified code does not answer its question.
        entry = next((entry for entry in self.scores.shortlist if entry.code == code and entry.question), None)
        if entry and not row.choices:
            row.choices = self._choices([other for other in entry.alternatives if other not in self._settled])
            row.ask(entry.question if row.choices else "")
        return row

    def _offered_rows(self) -> Iterator[Row]:
        shown = set(self._settled)
        for entry in self.scores.shortlist:
            if row := self._entry_row(entry):
                shown |= {row.code, *(choice.code for choice in row.choices)}
                yield row
        shown |= {row.swap_to for row in self.coded if row.swap_to}
        for score in self.scores.suggestions:  # Folding siblings away must never hide a flag.
            if Flag.MISSING in score.flags and score.code not in shown:
                yield self.row(score.code)

    def _entry_row(self, entry: ShortlistEntry) -> Row | None:
        family = entry.alternatives if entry.choose else [entry.code, *entry.alternatives]
        left = [code for code in family if code not in self._settled]
        taken = any(code in self.chart.codes for code in family)
        if not left or taken or (entry.choose and entry.code in self._settled):
            return None
        if entry.choose:
            row = self.row(entry.code, self._category_score(entry))
        elif entry.code in left:
            row = self.row(left.pop(0))
        else:
            return self._runner_up(left)
        row.must_choose = entry.choose
        row.choices = self._choices(left or self._likeliest_children(row.code))
        if entry.question and left:
            row.ask(entry.question)
        return row

    def _runner_up(self, codes: list[str]) -> Row | None:
        """What is left of a line whose code was rejected. A mere answer to its question was never suggested."""
        suggested = [score.code for score in self.scores.suggestions if score.code in codes]
        if not suggested:
            return None
        row = self.row(suggested[0])
        row.choices = self._choices(suggested[1:] or self._likeliest_children(row.code))
        return row

    def _category_score(self, entry: ShortlistEntry) -> CodeScore:
        members = [self._by_code[code] for code in entry.alternatives if code in self._by_code]
        evidence: list[Span] = list(dict.fromkeys(span for member in members for span in member.evidence))
        flagged = any(Flag.MISSING in member.flags for member in members)
        return CodeScore(
            entry.code,
            entry.probability,
            self._tree.node(entry.code).probability,
            evidence,
            [Flag.MISSING] if flagged else [],
            "The category is likely, but the summary does not settle its last digits.",
            topic_words=members[0].topic_words if members else [],
            rules=list(dict.fromkeys(rule for member in members for rule in member.rules)),
            index_path=members[0].index_path if members else "",
            condition=members[0].condition if members else "",
        )

    def highlights(self) -> Iterator[Highlight]:
        for span in self.scores.mentions:
            yield Highlight(span.start, span.end, span.status, f"{span.status.capitalize()} mention")
        for rows, style in (
            (self.coded, "coded"),
            (self.missing, "missing"),
            (self.suggested + self.rejected, "faint"),
        ):
            for row in rows:
                yield from row.highlights(style)
