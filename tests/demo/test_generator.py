from coding_app.demo.generator import generate_charts
from coding_app.terminology import load_code_system
from coding_app.terminology.claims.edits import check_codes


def test_the_seed_decides_the_charts():
    assert generate_charts(20, seed=1) == generate_charts(30, seed=1)[:20]
    assert generate_charts(1, seed=1)[0].text != generate_charts(1, seed=2)[0].text


def test_charts_are_distinct_and_pass_every_edit():
    charts = generate_charts(1000)
    assert len({chart.id for chart in charts}) == len({chart.text for chart in charts}) == 1000
    for chart in charts:
        assert (
            check_codes(load_code_system("icd9cm"), chart.codes, age=chart.stay.age, sex=chart.stay.sex).violations
            == []
        )


def test_a_returning_patient_keeps_their_age_and_sex():
    charts = generate_charts(200)
    patients = {chart.stay.patient_id for chart in charts}
    assert len({(chart.stay.patient_id, chart.stay.age, chart.stay.sex) for chart in charts}) == len(patients) < 190


def test_mistakes_change_one_code_and_no_text():
    pairs = list(zip(generate_charts(200), generate_charts(200, mistake_rate=0.2), strict=True))
    assert all(right.text == wrong.text for right, wrong in pairs)
    differences = [len(set(right.codes) ^ set(wrong.codes)) for right, wrong in pairs]
    assert max(differences) == 1
    assert 20 < sum(differences) < 60
