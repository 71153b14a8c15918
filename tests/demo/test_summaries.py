import pytest

from coding_app.demo.summaries import load_summaries
from coding_app.engine.results import Flag
from coding_app.terminology import load_code_system
from coding_app.terminology.claims.edits import check_codes

SUMMARIES = load_summaries()


def violations(case, codes):
    report = check_codes(load_code_system("icd9cm"), codes, age=case.stay.age, sex=case.stay.sex)
    return {(violation.rule, violation.code) for violation in report.violations}


@pytest.mark.parametrize("summary", SUMMARIES, ids=lambda summary: summary.case.id)
def test_a_summary_departs_from_its_correct_codes_only_by_its_recorded_mistakes(summary):
    case, correct, mistakes = summary.case, set(summary.correct_codes), summary.mistakes
    assert 250 <= len(case.text.split()) <= 500
    assert violations(case, summary.correct_codes) == set()
    if not case.codes:
        assert mistakes == ()
        return
    lost = {each.code for each in mistakes if each.kind == Flag.MISSING} | {each.instead_of for each in mistakes}
    assert correct - set(case.codes) == lost - {None}
    assert set(case.codes) - correct == {each.code for each in mistakes} - correct
    assert violations(case, case.codes) == {(each.rule, each.code) for each in mistakes if each.kind == Flag.EDIT}


def test_there_are_uncoded_clean_and_miscoded_charts():
    assert len({summary.case.id for summary in SUMMARIES}) == len(SUMMARIES) >= 25
    assert any(not summary.case.codes for summary in SUMMARIES)
    assert any(summary.case.codes == summary.correct_codes for summary in SUMMARIES)
    kinds = {mistake.kind for summary in SUMMARIES for mistake in summary.mistakes}
    assert kinds == {Flag.MISSING, Flag.UNSUPPORTED, Flag.SPECIFICITY, Flag.EDIT}
