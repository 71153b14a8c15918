from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from coding_app.charts.models import Chart, Purpose
from coding_app.common.errors import InputError
from coding_app.review import audits, claims, decisions, workflow
from coding_app.review.figures import Share, gather
from coding_app.review.filters import STATE_LABELS, QueueFilter
from tests.charts.samples import fresh, scored_chart, scores, waiting_chart


@pytest.fixture
def charts(coder, other_coder):
    workflow.finish(actor=coder, chart=scored_chart("finished"))
    workflow.hold(actor=coder, chart=scored_chart("held"), reason="A question")
    claims.claim(actor=other_coder, chart=scored_chart("claimed", patient_id="P-77"))
    scored_chart("ready", result=scores(risk=5), is_demo=True)
    waiting_chart("waiting", text="A 50% stenosis.", codes=[])
    waiting_chart("history", codes=["274.9"], purpose=Purpose.HISTORY)


@pytest.mark.parametrize("few", [1, 500])
def test_filters_and_orders(charts, coder, monkeypatch, few):
    monkeypatch.setattr("coding_app.review.filters._FEW", few)

    def names(**values):
        return " ".join(chart.external_id for chart in QueueFilter(**values).charts(coder))

    assert names(state="todo") == "held claimed ready waiting"
    assert names(state="todo", order="risk") == "ready held claimed waiting"
    assert names(state="todo", order="newest") == "waiting ready claimed held"
    assert (names(state="ready"), names(state="in_progress")) == ("ready", "claimed")
    assert names(assignee="me") == names(assignee="CODY") == "finished held"
    assert (names(demo="demo"), names(purpose="code")) == ("ready", "waiting")
    assert names(flag="missing", demo="real") == "finished held claimed"
    assert names(finished_from=timezone.localdate(), finished_to=date.max) == "finished"
    assert names(finished_from=date.min, finished_to=timezone.localdate() - timedelta(days=1)) == ""
    assert (names(search="p-77"), names(search="2749"), names(search="HIST")) == ("claimed", "history", "history")
    assert (names(search="%"), names(search="%", in_notes=True)) == ("", "waiting")
    assert QueueFilter().counts() == {state: len(names(state=state).split()) for state in ["", *STATE_LABELS]}
    assert QueueFilter(search="428").counts()["todo"] == 3 and names(state="held", order="risk") == "held"
    with pytest.raises(InputError, match="The state must be one of"):
        QueueFilter(state="done")


def test_a_search_stays_out_of_the_address(charts, coder, client_for):
    client = client_for(coder)
    response = client.post("/queue/", {"search": "stenosis", "in_notes": "on", "state": "todo"}, follow=True)
    assert response.redirect_chain == [("/queue/?state=todo", 302)]
    assert [chart.external_id for chart in response.context["charts"]] == ["waiting"]
    assert len(client.get("/queue/").context["charts"]) == 4
    assert "Select a valid choice" in client.get("/queue/?order=best", follow=True).text


def test_paging_and_next_chart_follow_the_chosen_order(coder, client_for, monkeypatch):
    monkeypatch.setattr("coding_app.review.views.queue.PAGE_SIZE", 2)
    low, middle, high = (scored_chart(result=scores(risk=risk)) for risk in (1, 2, 3))
    client = client_for(coder)
    assert client.get("/queue/?order=risk").context["charts"] == [high, middle]
    assert client.get("/queue/?order=risk&page=2").context["charts"] == [low]
    assert client.post("/queue/next/").url == high.get_absolute_url()


def test_bulk_assignment_leaves_coded_charts_alone(charts, coder, admin, client_for):
    everything = list(Chart.objects.values_list("pk", flat=True))
    page = client_for(admin).post("/queue/bulk/", {"charts": everything, "assignee": coder.pk}, follow=True).text
    assert "4 charts assigned to cody. 2 already coded" in page
    assert Chart.objects.filter(assignee=coder, events__user=admin).count() == 4


def test_the_dashboard_counts_real_finished_work(coder, auditor):
    for options in ({}, {"codes": []}, {"is_demo": True}):
        on = {"actor": coder, "chart": scored_chart(**options)}
        decisions.accept(**on, code="427.31")
        decisions.accept(**on, code="274.9")
        decisions.reject(**on, code="285.9", reason="x")
        workflow.finish(**on)
    unfinished = decisions.accept(actor=coder, chart=scored_chart(), code="427.31")
    Chart.objects.filter(pk=unfinished.pk).update(created_at=timezone.now() - timedelta(days=8))
    approved, returned = audits.draw_sample(actor=auditor, size=5, sampling="risk")
    audits.approve(actor=auditor, audit=approved)
    audits.return_to_coder(actor=auditor, audit=returned, reasons={"": "x"})
    workflow.finish(actor=coder, chart=returned.chart)
    figures = gather(days=7, is_demo=False)
    assert (figures.backlog, figures.backlog_by_age["7–13"], figures.oldest_waiting) == (
        1,
        1,
        fresh(unfinished).created_at,
    )
    assert (figures.finished, figures.finished_by_coder, figures.recovered) == (2, {"cody": 2}, 1)
    assert (figures.acceptance, figures.acceptance_by_probability["80–100%"]) == (Share(2, 4), Share(2, 2))
    assert figures.agreement == Share(1, 2)


def test_query_counts_do_not_grow_with_the_rows(make_user, admin, client_for):
    chart, client = scored_chart(), client_for(admin)
    pages = ["/queue/?state=", "/audits/", "/dashboard/", f"/charts/{chart.pk}/", f"/charts/{chart.pk}/?view=topics"]
    pages += [f"/charts/{chart.pk}/{page}/" for page in ("parts", "history", "sheet")]
    codes = iter(["274.9", "276.8", "311", "530.81", "584.9"])

    def add_rows():
        code = next(codes)
        user = make_user(code)
        decisions.accept(actor=user, chart=chart, code=code)
        claims.release(actor=user, chart=chart)
        workflow.finish(actor=user, chart=claims.claim(actor=user, chart=scored_chart()))
        workflow.assign(actor=admin, chart_ids=[claims.claim(actor=user, chart=scored_chart()).pk], assignee=user)
        return audits.draw_sample(actor=admin, size=1, sampling="risk")[0]

    def count_queries(page):
        client.get(page)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(page).status_code == 200
        return sum(query["sql"].startswith("SELECT") for query in queries)

    pages.append(add_rows().get_absolute_url())
    few = {page: count_queries(page) for page in pages}
    for _ in range(4):
        add_rows()
    assert {page: count_queries(page) for page in pages} == few
