from coding_app.charts.scoring import store_scores
from coding_app.engine.training.starter import starter_path
from coding_app.registry.services import activate, active_version, register_model
from coding_app.review import decisions, workflow
from coding_app.review.worksheet import Worksheet
from tests.charts.samples import fresh, scored_chart, scores, waiting_chart
from tests.support.jobs import run_jobs


def counts(chart):
    chart = fresh(chart)
    return chart.missing_count, chart.doubtful_count, chart.risk


def test_the_queue_counts_only_the_flags_that_are_still_open(coder):
    on = {"actor": coder, "chart": scored_chart()}
    decisions.accept(**on, code="427.31")
    assert counts(on["chart"]) == (0, 2, 1.78)
    store_scores(active_version(), {fresh(on["chart"]): scores()})
    assert counts(on["chart"]) == (0, 2, 1.78)
    decisions.undo(**on)
    assert counts(on["chart"]) == (1, 2, 1.5)
    decisions.reject(**on, code="427.31", reason="History only")
    decisions.swap(**on, code="428.9", to="428.23")
    decisions.accept(**on, code="486")
    assert counts(workflow.finish(**on)) == (0, 0, 0)


def test_a_code_added_by_hand_gets_the_models_flag_until_it_is_confirmed(coder):
    activate(actor=None, version=register_model(actor=None, path=starter_path("icd9cm")))
    on = {"actor": coder, "chart": waiting_chart(text="Discharge diagnosis: hypertension. No gout.", codes=["401.9"])}
    run_jobs()
    decisions.accept(**on, code="540.9")
    run_jobs()
    assert Worksheet(fresh(on["chart"])).coded[1].flags == ["unsupported"] and counts(on["chart"])[1] == 1
    assert [score.code for score in fresh(on["chart"]).get_scores().assigned] == ["401.9"]
    decisions.accept(**on, code="540.9")
    assert run_jobs() == 0 and counts(on["chart"])[1] == 0
