"""An experiment's points as roc.csv, the paper's figures 2 and 3, and a summary."""

import csv
import io
from collections.abc import Iterator
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from coding_app.common.paths import replacing
from coding_app.engine.experiments.fits import FIGURE_3_MU, HIGHEST_MU, LOWEST_MU, METHODS, Point

TITLES = {2: f"Figure 2: µ from {LOWEST_MU:g} to {HIGHEST_MU:g}", 3: f"Figure 3: the threshold, at µ = {FIGURE_3_MU:g}"}
LINE_STYLES = {"hslda": "o-", "slda": "s--", "lda-regression": "^:"}  # Solid, dashed and dotted, as in the paper.
SUMMARY_RATES = (0.01, 0.05, 0.1, 0.2)


def write_report(points: list[Point], folder: Path) -> None:
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([[field.name for field in fields(Point)], *map(astuple, points)])
    with replacing(folder / "roc.csv") as stream:
        stream.write(table.getvalue().encode())
    for number in TITLES:
        with (
            replacing(folder / f"figure{number}.svg") as stream,
            rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}),
        ):
            _draw(points, number).savefig(stream, format="svg", metadata={"Date": None, "Creator": None})


def summary(points: list[Point]) -> Iterator[str]:
    """Figure 3 as a table: the true positive rate at a few false positive rates, where the curve reaches them."""
    yield f"{'TPR at FPR':20}" + "".join(f"{rate:7}" for rate in SUMMARY_RATES)
    for method, name in METHODS.items():
        false_rates, true_rates = _curve(points, 3, method)
        rates = np.interp(SUMMARY_RATES, false_rates[::-1], true_rates[::-1], left=np.nan, right=np.nan)
        yield f"{name:20}" + "".join(f"{'-':>7}" if np.isnan(rate) else f"{rate:7.3f}" for rate in rates)


def _curve(points: list[Point], figure: int, method: str) -> tuple[list[float], list[float]]:
    chosen = sorted(point for point in points if (point.figure, point.method) == (figure, method))
    return [point.fpr for point in chosen], [point.tpr for point in chosen]


def _draw(points: list[Point], number: int) -> Figure:
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    axes = figure.subplots()
    for method, name in METHODS.items():
        axes.plot(*_curve(points, number, method), LINE_STYLES[method], markersize=3, label=name)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    axes.set_title(f"{TITLES[number]}\nabsent labels {points[0].absent_labels}", fontsize="medium")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.locator_params(nbins=6)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure
