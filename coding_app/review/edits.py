"""The coding edits as they stand on one chart, overrides included."""

from dataclasses import dataclass

from coding_app.charts.models import Chart
from coding_app.review.models import Override
from coding_app.terminology.claims import Violation, check_codes


@dataclass(frozen=True)
class Edit:
    violation: Violation
    override: Override | None


@dataclass(frozen=True)
class ChartEdits:
    edits: list[Edit]
    not_checked: list[str]

    @property
    def unresolved(self) -> list[Edit]:
        """Those that stop the chart from being finished."""
        return [edit for edit in self.edits if edit.override is None]

    def of(self, code: str) -> list[Edit]:
        return [edit for edit in self.edits if edit.violation.code == code]


def check_chart(chart: Chart) -> ChartEdits:
    report = check_codes(chart.system, chart.codes, age=chart.age, sex=chart.sex or None)
    overrides = {(override.code, override.rule): override for override in chart.overrides.select_related("user")}
    edits = [Edit(violation, overrides.get((violation.code, violation.rule))) for violation in report.violations]
    return ChartEdits(edits, report.not_checked)
