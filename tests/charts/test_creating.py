import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from coding_app.charts.errors import ChartConflict
from coding_app.charts.models import Chart, Note, Purpose, State
from coding_app.charts.services import Result, add_addendum, create_chart, create_charts, delete_charts
from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.jobs.models import Job, Priority
from coding_app.review import claims, decisions, workflow
from tests.charts.samples import NOTE, fresh, scored_chart, waiting_chart

pytestmark = pytest.mark.django_db


def test_the_same_chart_again_is_no_duplicate_even_after_an_addendum(coder):
    chart, created = create_chart(actor=coder, chart=Case.of("A1", "Text.", ["4280", "428.0", "v3000"]))
    assert created and chart.codes == ["428.0", "V30.00"] and chart.purpose == Purpose.CHECK
    add_addendum(actor=coder, chart=chart, text="More.")
    assert create_chart(actor=coder, chart=Case.of("A1", "Text.", ["428.0", "V30.00"])) == (chart, False)


@pytest.mark.parametrize("other", [{"text": "Other."}, {"codes": ["486"]}, {"age": 50}, {"patient_id": "P"}])
def test_the_same_id_with_other_content_is_a_conflict(coder, other):
    create_chart(actor=coder, chart=Case.of("A1", "Text."))
    with pytest.raises(ChartConflict, match="A1 is already here with other content"):
        create_chart(actor=coder, chart=Case.of(**{"id": "A1", "text": "Text."} | other))
    assert Chart.objects.get().text == "Text."


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"text": " \n"}, "The note is empty"),
        ({"text": "a\0b"}, "U\\+0000 at position 1"),
        ({"text": "a\ud83d"}, "U\\+D83D"),
        ({"text": "a" * 1_000_001}, "limit is 1,000,000"),
        ({"id": ""}, "id is empty"),
        ({"codes": ["."]}, "A code is empty"),
        ({"codes": ["486"] * 501}, "limit is 500"),
        ({"age": -1}, "The age must be"),
        ({"sex": "female"}, "The sex must be"),
    ],
)
def test_bad_input_is_refused_by_name(coder, fault, message):
    with pytest.raises(InputError, match=message):
        create_chart(actor=coder, chart=Case.of(**{"id": "A1", "text": "Text."} | fault))
    assert not Chart.objects.exists()


def test_a_stream_gets_one_outcome_for_each_chart_in_order():
    charts = [Case.of("a", "x", ["486"]), Case.of("b", "x"), Case.of("a", "x", ["486"]), Case.of("a", "y", ["486"])]
    outcomes = list(create_charts(actor=None, charts=charts, purpose=Purpose.HISTORY))
    assert [o.result for o in outcomes] == [Result.CREATED, Result.INVALID, Result.DUPLICATE, Result.CONFLICT]
    assert Chart.objects.coded().get().codes == ["486"]
    assert not Job.objects.exists()


def test_a_stream_is_stored_in_batches_and_scored_behind_an_upload():
    charts = (Case.of(str(number), "x", ["486"]) for number in range(400))
    with CaptureQueriesContext(connection) as queries:
        assert len(list(create_charts(actor=None, charts=charts, purpose=None))) == 400
    assert len(queries) < 130
    upload = waiting_chart()
    first, *rest = Job.objects.order_by("priority", "id")
    assert first.arguments == {"chart_ids": [upload.pk]} and {job.priority for job in rest} == {Priority.BULK}
    assert sum(len(job.arguments["chart_ids"]) for job in rest) == 400


def test_an_addendum_sends_a_finished_chart_back_to_its_coder(coder, other_coder):
    chart = decisions.accept(actor=coder, chart=scored_chart(), code="427.31")
    workflow.finish(actor=coder, chart=chart)
    for _ in range(2):
        add_addendum(actor=other_coder, chart=chart, text="Also gout.")
    chart = fresh(chart)
    assert (chart.state, chart.assignee, chart.scored, chart.finished_at) == (State.WAITING, coder, False, None)
    [start] = chart.note.addendum_starts
    assert chart.text.startswith(NOTE) and chart.text[start:].startswith("ADDENDUM") and chart.text.count("gout") == 1
    assert "427.31" in chart.codes


def test_only_an_admin_deletes_charts_that_were_worked_on(coder, admin):
    idle, claimed, decided = scored_chart(), scored_chart(), scored_chart()
    decisions.accept(actor=admin, chart=decided, code="427.31")
    claims.claim(actor=coder, chart=claimed)
    assert list(Chart.objects.untouched()) == [idle]
    with pytest.raises(PermissionDenied):
        delete_charts(actor=coder, charts=Chart.objects.all())
    assert delete_charts(actor=coder, charts=Chart.objects.untouched()) == 1
    assert delete_charts(actor=admin, charts=Chart.objects.all()) == 2
    assert not Note.objects.exists()


def test_an_original_goes_with_the_last_chart_that_uses_it(django_capture_on_commit_callbacks):
    name = default_storage.save("originals/test", ContentFile(b"x"))
    for chart, remains in ((waiting_chart(original=name), True), (waiting_chart(original=name), False)):
        with django_capture_on_commit_callbacks(execute=True):
            delete_charts(actor=None, charts=Chart.objects.filter(pk=chart.pk))
        assert default_storage.exists(name) == remains
