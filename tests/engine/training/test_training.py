from dataclasses import replace

import numpy as np
import pytest

from coding_app.common.errors import InputError
from coding_app.demo.generator import generate_charts
from coding_app.encounter import Case, Document, Stay
from coding_app.engine.boosting.fitting import Examples, fit_rankers
from coding_app.engine.models.model_file import save_model
from coding_app.engine.scoring.scorer import Scorer
from coding_app.engine.settings import TrainingSettings
from coding_app.engine.training.stages import assemble, prepare, run_unit, train
from coding_app.terminology import load_code_system

QUICK = TrainingSettings(topics=4, sweeps=4)


def fitted(charts, settings=QUICK, **options):
    return train(charts, load_code_system("icd9cm"), settings, **options)


@pytest.mark.parametrize("count", [1, 3])
def test_with_a_few_charts_it_is_still_nearly_the_starter(starter, synthetic_charts, count):
    case = Case.of("new", "Admitted with cholera. No evidence of pneumonia.", ("486",))
    (mine,), (starters,) = Scorer(fitted(synthetic_charts[:count])).score([case]), starter.score([case])
    assert mine.suggestions[0].code == starters.suggestions[0].code == "001.9"
    assert mine.suggestions[0].probability == pytest.approx(starters.suggestions[0].probability, abs=0.15)
    assert mine.assigned[0].flags == ["unsupported"]


@pytest.fixture(scope="module")
def taught():
    """Charts with a local nickname for a non-billable code, and one chart with a planted mistake."""
    charts = generate_charts(70, seed=5)
    charts[:20] = [
        Case.of(one.id, f"{one.text}\nHad zorbic spells.", (*one.codes, "780.6"), **one.stay.known())
        for one in charts[:20]
    ]
    charts[30] = charts[30].with_codes((*charts[30].codes, "084.6"))
    return charts, Scorer(fitted(charts))


def test_a_local_phrase_is_learned_and_shown_as_evidence(taught):
    text = generate_charts(1, seed=99)[0].text + "\nHad zorbic spells."
    score = next(one for one in taught[1].score([Case.of("new", text)], top=20)[0].suggestions if one.code == "780.6")
    assert score.probability > 0.3
    assert text[score.evidence[0].start : score.evidence[0].end] in "zorbic spells"


@pytest.mark.parametrize("addendum", ["", "\nAddendum: seen again."])
def test_a_training_chart_is_judged_by_a_model_that_never_saw_it(taught, addendum):
    charts, scorer = taught
    case = replace(charts[30], documents=(Document(charts[30].text + addendum),))
    malaria = scorer.model.system.index["084.6"]
    assert scorer.model.fit.code_counts[malaria] == 1
    assert scorer.model.folds[scorer.model.fold_of(case)].code_counts[malaria] == 0
    stranger = replace(case, id="other", documents=(Document(f"Copy. {case.text}"),))
    judged, vouched = (scores.assigned[-1] for scores in scorer.score([case, stranger]))
    assert judged.flags == ["unsupported"]
    assert judged.hslda_probability < vouched.hslda_probability


def test_an_assigned_code_is_judged_with_itself_withheld(trained):
    case, scorer = generate_charts(1, seed=98)[0], Scorer(trained)
    *others, last = case.codes
    assigned, withheld = scorer.score([case, case.with_codes(tuple(others))], top=60)
    assert assigned.assigned[-1].probability == next(
        one.probability for one in withheld.suggestions if one.code == last
    )


def test_a_patients_charts_share_a_fold(synthetic_charts):
    charts = [replace(chart, stay=Stay(f"P{number % 6}")) for number, chart in enumerate(synthetic_charts[:24])]
    model = fitted(charts, replace(QUICK, method="hslda"))
    assert len({(chart.stay.patient_id, model.fold_of(chart)) for chart in charts}) == 6
    assert len({model.fold_of(chart) for chart in charts}) == 5


def test_a_seed_gives_one_file_however_the_work_is_shared(synthetic_charts, tmp_path):
    save_model(fitted(synthetic_charts[:25]), tmp_path / "threads")
    units = prepare(synthetic_charts[:25], load_code_system("icd9cm"), QUICK, tmp_path / "workspace")
    for name in units[::-1] * 2:
        run_unit(tmp_path / "workspace", name, threads=1)
    save_model(assemble(tmp_path / "workspace"), tmp_path / "backwards and twice")
    assert (tmp_path / "threads").read_bytes() == (tmp_path / "backwards and twice").read_bytes()


def test_fitting_rankers_on_threads_prints_nothing(capfd):
    random = np.random.default_rng(0)
    values, ones = random.normal(size=(3, 200)), np.ones(200)
    parts = [Examples.of({"x": row}, 0 * ones, row > 0, ones, fold, random) for fold, row in enumerate(values)]
    whole, _ = fit_rankers(Examples.joined(parts), 3, most_rounds=60, seed=0, threads=2)
    assert "Tree=0" in whole
    assert capfd.readouterr() == ("", "")


def test_codes_outside_the_code_set_and_uncoded_charts_are_reported():
    warnings = []
    charts = [Case.of("a", "gout pain", ("2749", "999.999")), Case.of("b", "cough")]
    assert fitted(charts, replace(QUICK, method="hslda"), warn=warnings.append).training_charts == 1
    assert "999.999" in warnings[0]
    assert "1 charts have no code" in warnings[1]


@pytest.mark.parametrize(
    ("charts", "cause"), [([Case.of("a", "gout")], "no chart has a code"), ([Case.of("a", "12", ("486",))], "no words")]
)
def test_nothing_to_learn_from_is_said_plainly(charts, cause):
    with pytest.raises(InputError, match=cause):
        fitted(charts)


@pytest.mark.parametrize(
    "setting", [{"topics": 0}, {"sweeps": 0}, {"mu": float("nan")}, {"sigma": 0}, {"seed": -1}, {"threads": 0}]
)
def test_an_impossible_setting_is_refused(setting):
    with pytest.raises(InputError, match=f"(?i){next(iter(setting))}"):
        TrainingSettings(**setting)
