"""Small SVG plots for pages. They are coloured by the style sheet, so they follow the light and dark themes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

WIDTH, HEIGHT = 480, 270
LEFT, RIGHT, TOP, BOTTOM = 62, 466, 12, 226
STYLES = 6  # The style sheet has this many pairs of colour and dash pattern.
MOST_BAR_LABELS = 7

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    """One line. `dots` also marks each point."""

    label: str
    points: Sequence[Point]
    dots: bool = False


@dataclass(frozen=True)
class _Axis:
    """Round tick values, and the pixels at which the first and last are drawn."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def covering(cls, values: Sequence[float], start: float, end: float, smallest_step: float = 0) -> "_Axis":
        low, high = min(values, default=0), max(values, default=1)
        if high == low:
            high = low + 1
        rough = (high - low) / 5
        magnitude = 10 ** math.floor(math.log10(rough))
        step = max(smallest_step, next(m * magnitude for m in (1, 2, 5, 10) if m * magnitude >= rough * 0.999))
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls([index * step for index in range(first, max(last, first + 1) + 1)], start, end)

    def pixel(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def line_plot(
    series: Sequence[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    x_range: Point | None = None,
    y_range: Point | None = None,
    diagonal: bool = False,
) -> SafeString:
    """Lines on shared axes, which cover the points and any range given. Points that are not finite are left out."""
    lines = [[point for point in line.points if all(map(math.isfinite, point))] for line in series]
    x = _Axis.covering([*(x_range or ()), *(point[0] for line in lines for point in line)], LEFT, RIGHT)
    y = _Axis.covering([*(y_range or ()), *(point[1] for line in lines for point in line)], BOTTOM, TOP)
    marks = [_text(x.pixel(tick), BOTTOM + 16, _number(tick)) for tick in x.ticks]
    if diagonal:
        marks.append(format_html('<path class="guide" d="M{} {}L{} {}"/>', LEFT, BOTTOM, RIGHT, TOP))
    summaries = []
    for index, (line, points) in enumerate(zip(series, lines, strict=True)):
        if not points:
            continue
        pixels = [(x.pixel(across), y.pixel(up)) for across, up in points]
        dots = format_html_join("", '<circle cx="{}" cy="{}" r="3"/>', pixels if line.dots or len(pixels) == 1 else [])
        path = " ".join(f"{across},{up}" for across, up in pixels)
        marks.append(format_html('<g class="series-{}"><polyline points="{}"/>{}</g>', index % STYLES, path, dots))
        first, last = (f"{_number(up)} at {_number(across)}" for across, up in (points[0], points[-1]))
        summaries.append(f"{line.label} goes from {first} to {last}")
    legend = [line.label for line in series] if len(series) > 1 else []
    return _figure(title, "; ".join(summaries), x_label, y_label, y, marks, legend)


def bar_plot(bars: Sequence[tuple[str, float]], *, title: str, x_label: str = "", y_label: str = "") -> SafeString:
    """Upright bars from zero, one for each label and value."""
    values = [value for _, value in bars]
    y = _Axis.covering([0, *values], BOTTOM, TOP, smallest_step=all(value == int(value) for value in values))
    slot = (RIGHT - LEFT) / max(len(bars), 1)
    marks = []
    for index, (label, value) in enumerate(bars):
        middle = round(LEFT + (index + 0.5) * slot, 1)
        top, bottom = sorted((y.pixel(value), y.pixel(0)))
        width = round(min(slot * 0.72, 56), 1)
        marks.append(
            format_html(
                '<rect class="bar" x="{}" y="{}" width="{}" height="{}" rx="2"><title>{}: {}</title></rect>',
                *(round(middle - width / 2, 1), top, width, round(bottom - top, 1), label, _number(value)),
            )
        )
        if index % math.ceil(len(bars) / MOST_BAR_LABELS) == 0:
            marks.append(_text(middle, BOTTOM + 16, label))
    if not any(values):
        marks.append(_text((LEFT + RIGHT) / 2, (TOP + BOTTOM) / 2, "Nothing yet"))
    summary = "; ".join(f"{label}: {_number(value)}" for label, value in bars)
    return _figure(title, summary, x_label, y_label, y, marks, [])


def _figure(
    title: str, summary: str, x_label: str, y_label: str, y: _Axis, marks: list[SafeString], legend: list[str]
) -> SafeString:
    grid = format_html_join(
        "",
        '<path class="grid-line" d="M{} {}H{}"/>{}',
        [(LEFT, y.pixel(t), RIGHT, _text(LEFT - 6, y.pixel(t) + 4, _number(t), "end")) for t in y.ticks],
    )
    keys = format_html_join(
        "",
        '<span><svg class="series-{}" viewBox="0 0 24 8" aria-hidden="true">'
        '<polyline points="0,4 24,4"/></svg>{}</span>',
        [(index % STYLES, label) for index, label in enumerate(legend)],
    )
    return format_html(
        '<figure class="plot"><figcaption>{title}</figcaption>'
        '<svg viewBox="0 0 {width} {height}" role="img" aria-label="{title}. {summary}">'
        '{grid}{marks}{x_label}<g transform="rotate(-90)">{y_label}</g></svg><div class="legend">{keys}</div></figure>',
        title=title,
        summary=summary or "No data yet",
        width=WIDTH,
        height=HEIGHT,
        grid=grid,
        marks=format_html_join("", "{}", [(mark,) for mark in marks]),
        x_label=_text((LEFT + RIGHT) / 2, HEIGHT - 6, x_label),
        y_label=_text(-(TOP + BOTTOM) / 2, 12, y_label),
        keys=keys,
    )


def _text(across: float, down: float, words: str, anchor: str = "middle") -> SafeString:
    return format_html('<text x="{}" y="{}" text-anchor="{}">{}</text>', across, down, anchor, words)


def _number(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"
