"""A report's stored figures as tables, plots and one sentence."""

from typing import Any

from django.utils.safestring import SafeString

from coding_app.engine.results import Thresholds
from coding_app.templatetags.plots import Series, line_plot
from coding_app.training.models import Report

FIGURES = {
    "map": ("MAP", "How near the top the right codes come"),
    "p_at_8": ("P@8", "Share of the first 8 suggestions that are right"),
    "r_at_15": ("R@15", "Share of the right codes among the first 15"),
    "f1": ("Micro F1", "Precision and recall of the codes at 30% or more"),
    "macro_f1": ("Macro F1", "The mean F1 of the codes on these charts, rare and common alike"),
    "hierarchical_f1": ("Hierarchical F1", "Micro F1 with credit for the right branch"),
    "calibration_error": ("Calibration error", "Gap between stated and real probability; lower is better"),
    "flag_precision": ("Flag precision", "Share of flags that find a planted mistake"),
}


def _contenders(report: Report) -> dict[str, str]:
    """In a fixed order: PostgreSQL does not keep the order of JSON keys."""
    active = {"active": f"{report.against}, then active"} if report.against else {}
    return {"candidate": str(report.version), **active, "naive_bayes": "Naive Bayes", "frequency": "Code frequency"}


def conclusion(report: Report, figures: dict[str, Any]) -> str:
    charts = f"{figures['charts']:,} held-out {'synthetic ' if report.is_demo else ''}charts"
    if report.against is None:
        return f"No other model was active, so on these {charts} {report.version} is set beside the baselines alone."
    if report.verdict == "unclear":
        return f"On {charts}, it is not clear whether {report.version} is better or worse than {report.against}."
    return f"On {charts}, {report.version} is {report.verdict} than {report.against}."


def report_context(report: Report, figures: dict[str, Any]) -> dict[str, Any]:
    contenders = _contenders(report)

    def breakdown(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [{**row, "cells": [row["f1"][name] for name in contenders]} for row in rows]

    def plot(curve: str, **options: Any) -> SafeString:
        dots = curve == "calibration"
        series = [Series(label, figures["curves"][name][curve], dots) for name, label in contenders.items()]
        return line_plot(series, y_range=(0, 1), **options)

    return {
        "contenders": list(contenders.values()),
        "rows": [
            {
                "name": name,
                "meaning": meaning,
                "cells": [figures["figures"][contender][figure] for contender in contenders],
                "difference": figures["differences"].get(figure),
            }
            for figure, (name, meaning) in FIGURES.items()
        ],
        "breakdowns": [
            ("Micro F1 by code frequency", "Training charts with the code", breakdown(figures["by_frequency"])),
            ("Micro F1 by chapter", "Chapter", breakdown(figures["by_chapter"])),
        ],
        "plots": [
            plot(
                "precision_recall", title="Precision and recall", x_label="Recall", y_label="Precision", x_range=(0, 1)
            ),
            plot("roc", title="ROC", x_label="False positive rate", y_label="True positive rate"),
            plot(
                "calibration",
                title="Calibration",
                x_label="Stated probability",
                y_label="Share that were right",
                x_range=(0, 1),
                diagonal=True,
            ),
        ],
        "conclusion": conclusion(report, figures),
    }


def threshold_rows(thresholds: Thresholds, figures: dict[str, Any] | None) -> dict[str, dict[str, Any]]:
    """For each kind of flag, the threshold in percent and what a report expects of it."""
    rows = {}
    for kind, threshold in (("missing", thresholds.missing), ("unsupported", thresholds.unsupported)):
        measured = figures["thresholds"][kind] if figures else []
        nearest = min(measured, key=lambda row: abs(row["threshold"] - threshold), default=None)
        rows[kind] = {"percent": f"{100 * threshold:g}", "expected": nearest}
    return rows
