import pytest
from django.utils import timezone

from coding_app.charts.models import Purpose, State
from coding_app.common.errors import InputError
from coding_app.demo.generator import generate_charts
from coding_app.encounter import Case
from coding_app.registry.models import ModelVersion
from coding_app.training.corpus import fingerprint, load_cases, load_corpus, only_demo_is_coded
from coding_app.training.reports import unseen_cases
from coding_app.training.services import start_retraining
from tests.training.support import add_charts


def ids(members):
    return {member.external_id for member in members}


def test_a_patient_is_never_on_both_sides_and_no_chart_changes_sides(db):
    charts = generate_charts(600)
    add_charts(charts[:200])
    before = load_corpus(is_demo=False)
    add_charts(charts[200:])
    after = load_corpus(is_demo=False)
    assert ids(before.training) < ids(after.training)
    assert ids(before.held_out) < ids(after.held_out)
    held_out = [member.patient_id for member in after.held_out]
    assert len(set(held_out)) < len(held_out), "some patients should have several charts"
    assert set(held_out).isdisjoint(member.patient_id for member in after.training)
    assert 0.14 < len(held_out) / 600 < 0.26


def test_charts_without_a_patient_are_split_one_by_one(db):
    add_charts([Case.of(case.id, case.text, case.codes) for case in generate_charts(100)])
    corpus = load_corpus(is_demo=False)
    assert (corpus.without_patient, corpus.shortage) == (100, "")


def test_only_final_codes_of_real_charts_are_learned(db):
    add_charts(generate_charts(5), is_demo=True)
    add_charts([Case.of("open", "Pneumonia.", ("486",))], Purpose.CHECK)
    assert only_demo_is_coded()
    finished = add_charts([Case.of("finished", "Gout.", ("486",))], Purpose.CHECK)
    finished.update(state=State.FINISHED, finished_at=timezone.now(), codes=["274.9"])
    add_charts([Case.of("history", "Asthma.", ("493.90", "428.7")), Case.of("invalid", "Asthma.", ("428.7",))])
    assert not only_demo_is_coded()
    corpus = load_corpus(is_demo=False)
    learned = {member.external_id: member.codes for member in corpus.training + corpus.held_out}
    assert learned == {"finished": ("274.9",), "history": ("493.90",)}
    assert (corpus.finished, corpus.history, corpus.without_codes) == (1, 1, 1)


def test_too_little_data_is_explained(admin, client_for):
    add_charts(generate_charts(12))
    with pytest.raises(InputError, match="too few coded charts"):
        start_retraining(actor=admin)
    page = client_for(admin).get("/models/").text
    assert "too few coded charts" in page
    assert ">Retrain</button>" not in page


def test_a_report_leaves_out_what_a_model_or_baseline_could_know(history):
    corpus = load_corpus(is_demo=False)
    by_chart, by_patient, by_text = list({member.patient_id: member for member in corpus.held_out}.values())[:3]
    version = ModelVersion.objects.create(missing_threshold=0.5, unsupported_threshold=0.1)
    version.trained_on.create(chart_id=by_chart.chart_id)
    version.trained_on.create(chart_id=0, patient_id=by_patient.patient_id)
    copy = list(load_cases([by_text]).values())
    left_out = ids(corpus.held_out) - {case.id for case in unseen_cases(corpus, copy, [version])}
    same_patient = [member for member in corpus.held_out if member.patient_id == by_patient.patient_id]
    assert left_out == ids([by_chart, by_text, *same_patient])


def test_the_fingerprint_follows_content_and_not_order():
    first, second = generate_charts(2)
    assert fingerprint([first, second]) == fingerprint([second, first])
    assert fingerprint([first]) != fingerprint([first.with_codes(["486"])])
    assert fingerprint([first]) != fingerprint([Case.of(first.id, "Gout.", first.codes)])
