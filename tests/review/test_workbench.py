import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding_app.accounts.models import AccessRecord
from coding_app.charts.models import Note
from coding_app.charts.services import add_addendum
from coding_app.review import decisions, workflow
from coding_app.review.highlights import Highlight, render_note
from coding_app.review.worksheet import Worksheet
from tests.charts.samples import SUBMITTED, fresh, scored_chart


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@given(st.text('aB: <&"\r\n\U0001f642', min_size=1), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12))))
def test_marks_cover_exactly_their_stretches_however_they_overlap(text, stretches):
    shown = re.sub("\r(?!\n)", "\n", text)
    highlights = [Highlight(start, end, "coded", code=f"c{n}") for n, (start, end) in enumerate(stretches)]
    markup = render_note(Note(text=text), highlights)
    assert text_of(markup) == shown and "\r" not in markup
    marks = re.findall('data-codes="([^"]*)"[^>]*>([^<]*)', markup)
    for highlight in highlights:
        marked = "".join(words for codes, words in marks if highlight.code in codes.split())
        assert html.unescape(marked) == (shown[highlight.start : highlight.end] if highlight.end <= len(text) else "")


def test_decisions_are_laid_over_the_suggestions(coder):
    on = {"actor": coder, "chart": scored_chart()}

    def offered():
        sheet = Worksheet(fresh(on["chart"]))
        return {row.code: [choice.code for choice in row.choices] for row in sheet.missing + sheet.suggested}

    sheet = Worksheet(on["chart"])
    assert [row.code for row in sheet.missing] == ["427.31"] and sheet.doubtful_count == 2
    assert sheet.coded[0].choices[0].code == "428.23"
    assert offered() == {"427.31": [], "250.0": ["250.00", "250.01"], "285.9": ["280.9"]}
    decisions.accept(**on, code="250.01")
    decisions.reject(**on, code="285.9", reason="Another code is better")
    assert offered() == {"427.31": [], "280.9": []}
    decisions.set_poa(**on, code="486", poa="Y")
    assert Worksheet(fresh(on["chart"])).doubtful_count == 2
    assert Worksheet(decisions.accept(**on, code="486")).doubtful_count == 1


@pytest.fixture
def chart(db):
    return scored_chart("<i>A1</i>")


@pytest.fixture
def act(chart, coder, client_for):
    client = client_for(coder)
    return lambda **fields: client.post(f"/charts/{chart.pk}/act/", {"token": "t", "revision": 0} | fields)


def test_an_action_that_is_sent_twice_is_carried_out_once(act, chart):
    for _ in range(2):
        assert act(action="move", code="486", position=1).json()["produced"] == 1
    assert fresh(chart).codes == ["428.9", "486", "401.9"]
    stale = act(action="accept", code="427.31", token="other")
    assert stale.status_code == 409 and stale.json()["revision"] == 1


@pytest.mark.parametrize(
    "fields", [{"action": "erase"}, {"action": "move", "code": "486"}, {"action": "accept", "code": "\0"}]
)
def test_a_malformed_action_is_refused(act, chart, fields):
    response = act(**fields)
    assert response.status_code == 400 and "The request" in response.json()["error"]
    assert fresh(chart).codes == SUBMITTED


def test_finishing_opens_the_next_chart(act, coder):
    following = scored_chart()
    assert act(action="finish").json()["redirect"] == following.get_absolute_url()
    assert fresh(following).holder == coder


def test_pages_show_markup_as_text_and_are_logged(chart, coder, client_for):
    decisions.accept(actor=coder, chart=chart, code="427.31")
    decisions.reject(actor=coder, chart=chart, code="486", reason="<i>No</i>")
    pages = {name: client_for(coder).get(f"/charts/{chart.pk}/{name}").text for name in ("", "history/", "sheet/")}
    for page in pages.values():
        assert "<i>" not in page and "&lt;i&gt;No" in page and "<b>anemia" not in page
    assert f"Model {chart.scoring.version_id}" in pages["history/"] and "probability 0.92" in pages["history/"]
    assert "Draft" in pages["sheet/"] and "Atrial fibrillation" in pages["sheet/"]
    views = AccessRecord.objects.filter(action="view", target=chart.log_target, username="cody")
    assert {line.detail for line in views} == {"", "history", "coding sheet"}


def test_a_chart_in_other_hands_is_read_only(chart, coder, other_coder, client_for):
    decisions.accept(actor=coder, chart=chart, code="427.31")
    page = client_for(other_coder).get(chart.get_absolute_url()).text.partition("<template")[0]
    assert "cody is working on this chart" in page and 'data-action="reject"' not in page


def test_the_note_can_be_coloured_by_topic(chart, coder, client_for):
    page = client_for(coder).get(chart.get_absolute_url() + "?view=topics").text
    assert re.findall('class="topic-(.)" title="(.*?)"[^>]*>(.*?)<', page) == [
        ("0", "Topic 1", "heart"),
        ("1", "Topic 3", "Diabetes"),
    ]


def test_search_tree_and_similar_charts(chart, coder, client_for):
    client = client_for(coder)
    assert 'data-pick="427.31"' in client.post(f"/charts/{chart.pk}/search/", {"query": "atrial fibrilation"}).text
    level = client.post(f"/charts/{chart.pk}/tree/", {"code": "428.9"}).text
    assert 'data-open="428.2"' in level and 'data-pick="428.0"' in level
    workflow.finish(actor=coder, chart=scored_chart("Neighbour", codes=["274.9"]))
    similar = client.get(f"/charts/{chart.pk}/similar/").text
    assert "Neighbour" in similar and "274.9" in similar


def test_an_action_may_follow_only_the_changes_that_its_coder_saw(act, chart, auditor):
    act(action="accept", code="427.31", token="first")
    assert act(action="accept", code="285.9", token="second", seen="first").status_code == 200
    add_addendum(actor=auditor, chart=chart, text="Gout.")
    act(action="release", token="release")  # It made no revision, so it cannot stand for the addendum.
    stale = act(action="accept", code="274.9", token="third", seen="first second release").json()
    assert "changed in another tab" in stale["error"] and not stale["try_later"]
    assert act(action="accept", code="274.9", token="third", revision=3).json()["try_later"]


def test_an_action_is_never_made_for_another_user_or_on_another_chart(act, chart, other_coder):
    assert act(action="accept", code="427.31", user=other_coder.pk).status_code == 401
    assert act(action="accept", code="427.31", identity=f"{chart.pk}-0").status_code == 404
    assert fresh(chart).codes == SUBMITTED


def test_a_finish_that_is_sent_from_another_page_claims_nothing(act):
    following = scored_chart()
    assert act(action="finish", elsewhere="on").json() == {"produced": 1}
    assert fresh(following).holder is None


@pytest.mark.parametrize(("age", "shown"), [(89, "Age 89<"), (90, "Age 90 or over"), (95, "Age 90 or over")])
def test_ages_from_ninety_are_shown_as_one(coder, client_for, age, shown):
    assert shown in client_for(coder).get(scored_chart(age=age).get_absolute_url()).text
