from io import StringIO

from django.core.management import call_command

from coding_app.charts.models import Chart, Purpose
from coding_app.demo.services import HISTORY_CHARTS, load_demo
from coding_app.demo.summaries import load_summaries


def run_command():
    call_command("load_demo", stdout=(output := StringIO()))
    return output.getvalue()


def test_loading_twice_adds_each_chart_once_and_marks_it_as_demo(transactional_db):
    total = len(load_summaries()) + HISTORY_CHARTS
    assert f"Added {total} " in run_command()
    assert "already there" in run_command()
    assert Chart.objects.count() == Chart.objects.filter(is_demo=True).count() == total
    assert Chart.objects.coded().count() == HISTORY_CHARTS
    chart = Chart.objects.get(external_id="demo-heart-failure")
    assert (chart.purpose, chart.age, chart.sex, chart.codes[0]) == (Purpose.CHECK, 74, "M", "428.9")
    assert Chart.objects.get(external_id="demo-stroke").purpose == Purpose.CODE


def test_an_icd10_installation_gets_no_icd9_codes(db, settings):
    settings.CODE_SYSTEM = "icd10cm"
    assert load_demo() == len(load_summaries())
    assert not any(Chart.objects.values_list("codes", flat=True))
