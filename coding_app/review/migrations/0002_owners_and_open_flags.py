"""Gives each chart that has been worked on its owner, and takes settled flags out of the queue's counts."""

from typing import Any

from django.db import migrations

DOUBTS = {"unsupported", "specificity"}


def _owner(chart: Any) -> Any:
    if chart.state == "finished":
        audit = chart.audits.order_by("id").last()
        # An auditor who corrected a drawn chart had taken the credit for it.
        return audit.coder if audit and audit.auditor_id == chart.finished_by_id else chart.finished_by
    if chart.assignee:
        return chart.assignee if chart.assignee.is_active else None
    decision = chart.decisions.order_by("at").last()
    return decision.user if decision and decision.user.is_active else None


def _count_open_flags(chart: Any, scores: dict[str, Any]) -> None:
    decided = set(chart.decisions.exclude(verdict="").values_list("code", flat=True))
    if not decided:
        return
    offered = [row for row in scores["suggestions"] if row["code"] not in decided]
    missing = [row for row in offered if "missing" in row["flags"]]
    likely = missing if chart.submitted_codes else [row for row in offered if row["probability"] >= 0.5]
    doubtful = [row for row in scores["assigned"] if row["code"] not in decided and DOUBTS & set(row["flags"])]
    chart.missing_count, chart.doubtful_count = len(missing), len(doubtful)
    chart.risk = round(sum(row["probability"] for row in likely) + sum(1 - row["probability"] for row in doubtful), 3)


def update_charts(apps: Any, schema_editor: Any) -> None:
    charts, scorings = apps.get_model("charts", "Chart").objects, apps.get_model("charts", "Scoring").objects
    charts.filter(holder__is_active=False).update(holder=None, claim_seen_at=None)
    for pk in list(charts.exclude(revision=0, assignee=None).values_list("pk", flat=True)):
        chart = charts.get(pk=pk)
        if (owner := _owner(chart)) != chart.assignee:
            chart.is_self_assigned = bool(owner) and chart.state != "finished"
            chart.assignee = owner
            chart.events.create(kind="assigned", text=f"To {owner.username if owner else 'nobody'}, by an upgrade")
        if chart.assignee_id and chart.holder_id != chart.assignee_id:
            chart.holder = chart.claim_seen_at = None
        if scores := scorings.filter(chart=chart).values_list("scores", flat=True).first():
            _count_open_flags(chart, scores)
        chart.save()


class Migration(migrations.Migration):
    dependencies = [("review", "0001_initial"), ("charts", "0002_one_owner")]
    operations = [migrations.RunPython(update_charts)]
