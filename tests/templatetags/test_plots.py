from xml.etree import ElementTree

import pytest

from coding_app.templatetags.plots import BOTTOM, LEFT, RIGHT, TOP, Series, bar_plot, line_plot


def draw(points, **options):
    plot = line_plot([Series("<b>", points)], title="A & B", x_label="x", y_label="y", **options)
    return ElementTree.fromstring(plot)


def test_a_line_spans_its_axes_and_labels_stay_text():
    plot = draw([(0, 0), (0.5, float("nan")), (1, 1)])
    assert plot.find(".//polyline").get("points") == f"{LEFT}.0,{BOTTOM}.0 {RIGHT}.0,{TOP}.0"
    assert plot.find("svg").get("aria-label") == "A & B. <b> goes from 0 at 0 to 1 at 1"


@pytest.mark.parametrize("points", [[(3, -5e6)], [(0, 2), (1, 2)], [(0, -1e-9), (400, 1e-9)], [(0, 7), (2, -3)]])
def test_points_stay_inside_the_frame(points):
    for pair in draw(points, y_range=(0, 1)).find(".//polyline").get("points").split():
        across, down = map(float, pair.split(","))
        assert LEFT <= across <= RIGHT and TOP <= down <= BOTTOM


def test_bars_are_in_proportion_and_counts_have_whole_ticks():
    plot = ElementTree.fromstring(bar_plot([("a", 1), ("b", 2), ("c", 0)], title="Counts"))
    assert [float(bar.get("height")) for bar in plot.iter("rect")] == [(BOTTOM - TOP) / 2, BOTTOM - TOP, 0]
    assert [text.text for text in plot.iter("text") if text.get("text-anchor") == "end"] == ["0", "1", "2"]


def test_a_plot_with_no_data_says_so():
    assert "No data yet" in draw([]).find("svg").get("aria-label")
    assert "No data yet" in bar_plot([], title="Counts")
