"""The bookkeeping round the scorer, which is replaced here by one that can be made to crash or be interrupted."""

import pytest

from coding_app.charts import scoring, topics
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart, Event, Purpose, Scoring, State
from coding_app.charts.services import add_addendum, create_charts
from coding_app.encounter import Case
from coding_app.engine.results import Thresholds
from coding_app.jobs.models import Job
from coding_app.registry.services import set_thresholds
from coding_app.review import claims, decisions, workflow
from tests.charts.samples import fresh, new_version, scored_chart, scores, waiting_chart
from tests.support.jobs import run_jobs

pytestmark = pytest.mark.django_db


class Scorer:
    def __init__(self):
        self.texts, self.meanwhile, self.poison = [], [], "poison"

    def score(self, cases, *, top=50, thresholds=None):
        if any(self.poison in case.text for case in cases):
            raise RuntimeError(cases[0].text)
        while self.meanwhile:
            self.meanwhile.pop()()
        self.texts += [case.text for case in cases]
        return [scores(risk=len(case.text)) for case in cases]


@pytest.fixture(autouse=True)
def scorer(monkeypatch):
    scorer = Scorer()
    for module in (scoring, topics):
        monkeypatch.setattr(module, "scorer_for", lambda version: scorer)
    return scorer


def test_a_chart_waits_for_the_first_model_and_cannot_be_claimed_meanwhile(coder):
    chart = waiting_chart()
    run_jobs()
    assert claims.claim_next(actor=coder) is None
    with pytest.raises(Conflict, match="not been scored"):
        claims.claim(actor=coder, chart=chart)
    version = new_version()
    run_jobs()
    chart = claims.claim_next(actor=coder)
    assert (chart.scoring.version, chart.missing_count, chart.doubtful_count) == (version, 1, 2)
    assert chart.get_scores().suggestions == scores().suggestions
    assert chart.scoring.topic_spans.tolist() == scores().token_topics


def test_a_job_that_runs_twice_at_once_leaves_one_set_of_suggestions(scorer):
    new_version()
    chart = waiting_chart()
    scorer.meanwhile.append(lambda: scoring.score_charts([chart.pk]))
    run_jobs()
    assert len(scorer.texts) == 2
    assert Scoring.objects.count() == chart.events.filter(kind=Event.Kind.SCORED).count() == 1


def test_a_chart_that_crashes_scoring_is_set_aside_and_its_batch_goes_on(scorer, admin):
    new_version()
    run_jobs()
    list(create_charts(actor=None, charts=[Case.of(text, text) for text in ("a", "poison", "b")], purpose=None))
    run_jobs(crashes_ok=True)
    assert [chart.state for chart in Chart.objects.order_by("pk")] == [State.OPEN, State.SET_ASIDE, State.OPEN]
    chart = Chart.objects.get(state=State.SET_ASIDE)
    assert "RuntimeError" in chart.attention and "poison" not in chart.attention
    scorer.poison = "mended"
    scoring.retry_chart(actor=admin, chart=chart)
    run_jobs()
    assert (fresh(chart).state, fresh(chart).attention) == (State.OPEN, "")


def test_a_batch_that_kills_its_worker_is_tried_chart_by_chart():
    list(create_charts(actor=None, charts=[Case.of(text, text) for text in "ab"], purpose=None))
    scoring.give_up(Job.objects.get())
    assert [len(job.arguments["chart_ids"]) for job in Job.objects.order_by("pk")] == [2, 1, 1]
    assert not Chart.objects.filter(state=State.SET_ASIDE).exists()


def test_a_chart_that_was_set_aside_can_be_coded_by_hand(coder, client_for):
    new_version()
    chart = waiting_chart(text="poison", codes=[])
    run_jobs(crashes_ok=True)
    assert claims.claim_next(actor=coder) is None
    assert "Code by hand" in client_for(coder).get(chart.get_absolute_url()).text
    claims.claim(actor=coder, chart=chart)
    decisions.accept(actor=coder, chart=chart, code="486")
    assert workflow.finish(actor=coder, chart=chart).codes == ["486"]


def test_activation_rescores_unfinished_charts_and_changes_no_decision(coder):
    finished, held, open_chart = scored_chart(), scored_chart(), scored_chart()
    first = finished.scoring.version
    workflow.finish(actor=coder, chart=finished)
    workflow.hold(actor=coder, chart=held, reason="A question")
    decisions.accept(actor=coder, chart=open_chart, code="427.31")
    before = decisions.reject(actor=coder, chart=open_chart, code="486", reason="Ruled out")
    decided = list(before.decisions.values())
    second = new_version()
    run_jobs()
    after = fresh(open_chart)
    assert [fresh(chart).scoring.version for chart in (finished, held, open_chart)] == [first, second, second]
    assert (after.codes, after.revision, after.holder) == (before.codes, before.revision, coder)
    assert list(after.decisions.values()) == decided and decided[0]["version_id"] == first.pk
    assert (fresh(held).state, fresh(held).attention) == (State.HELD, "Held by cody: A question")
    assert fresh(finished).topic_mix.version == second


def test_moving_the_thresholds_rescores(scorer):
    chart = scored_chart()
    run_jobs()
    assert scorer.texts == []
    set_thresholds(actor=None, version=chart.scoring.version, thresholds=Thresholds(0.9, 0.2))
    run_jobs()
    assert scorer.texts == [chart.text]


def test_scores_that_were_overtaken_while_being_computed_are_not_stored(scorer):
    new_version()
    run_jobs()
    for interruption in (lambda: add_addendum(actor=None, chart=Chart.objects.get(), text="More."), new_version):
        chart = waiting_chart()
        scorer.meanwhile.append(interruption)
        scoring.score_charts([chart.pk])
        assert not fresh(chart).scored
        run_jobs()
        assert fresh(chart).risk == len(fresh(chart).text)


def test_history_gets_a_topic_mix_but_no_suggestions_until_it_is_sent_to_review(auditor):
    new_version()
    chart = waiting_chart(purpose=Purpose.HISTORY)
    run_jobs()
    assert not fresh(chart).scored and fresh(chart).topic_mix.top_share > 0
    assert workflow.send_to_review(actor=auditor, reasons={chart.pk: "486 looks wrong", 0: "absent"}) == 1
    run_jobs()
    assert (fresh(chart).state, fresh(chart).attention) == (State.OPEN, "486 looks wrong")
    assert not Chart.objects.coded().exists()


def test_history_that_cannot_be_placed_is_not_tried_for_ever():
    new_version()
    waiting_chart(text="poison", purpose=Purpose.HISTORY)
    run_jobs(crashes_ok=True)
    topics.request_placing()
    assert run_jobs() == 0


def test_similar_charts_are_coded_ones_of_the_same_kind_nearest_first(coder):
    def finished(mix, **options):
        return workflow.finish(actor=coder, chart=scored_chart(result=scores(topic_mix=mix), **options))

    chart = scored_chart(result=scores(topic_mix=(1, 0, 0)))
    far, near = finished((0.04, 0.96, 0)), finished((0.81, 0, 0.19))
    finished((1, 0, 0), is_demo=True)
    scored_chart(result=scores(topic_mix=(1, 0, 0)))
    assert topics.similar_charts(chart) == [(near, pytest.approx(0.9)), (far, pytest.approx(0.2))]
