"""What a suggestion shows: its condition, quote, question, rules and notes."""

import pytest

from coding_app.charts.models import Scoring
from coding_app.engine.results import Span
from coding_app.review import decisions
from coding_app.review.answers import short_answers
from coding_app.review.conditions import group_offers
from coding_app.review.quotes import Quote, quote
from coding_app.review.worksheet import Worksheet
from coding_app.terminology import load_code_system
from coding_app.terminology.book import NoteKind, TabularNote
from tests.charts.samples import guided_scores, scored_chart


@pytest.fixture
def chart(db):
    return scored_chart(result=guided_scores(), codes=[])


def grouped(conditions):
    return [(condition.name.partition(":")[0], [row.code for row in condition.rows]) for condition in conditions]


def test_a_conditions_codes_stay_together_with_its_first_code_first(chart, coder):
    assert grouped(group_offers(Worksheet(chart)).others)[:3] == [
        ("", ["427.31"]),
        ("One condition", ["402.91", "428.23"]),
        ("", ["V16.3"]),
    ]
    chart = decisions.accept(actor=coder, chart=chart, code="402.91")
    assert ("With 402.91 on the chart", ["428.23"]) in grouped(group_offers(Worksheet(chart)).others)


def test_a_missing_code_brings_the_rest_of_its_condition(db):
    result = guided_scores()
    result.suggestions[1].flags = ["missing"]
    offers = group_offers(Worksheet(scored_chart(result=result, codes=[])))
    assert grouped(offers.missing) == [("One condition", ["402.91", "428.23"])] and offers.other_count == 4


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("Well. Has mild gout today. Home.", "gout", Quote("Has mild ", "gout", " today")),
        ("Plan\r\nheart\r\n failure\r\nNext", "heart\r\n failure", Quote("", "heart failure", "")),
        ("No gout. Home.", "No gout.", Quote("", "No gout.", "")),
        ("words " * 9 + "gout" + " after" * 9, "gout", Quote("…" + "words " * 5, "gout", " after" * 5 + "…")),
        ("long " * 40, "long " * 40, Quote("", "long " * 15 + "long", "…")),
    ],
)
def test_a_quote_is_short_and_keeps_to_its_sentence(text, words, expected):
    start = text.index(words)
    assert quote(text, Span(start, start + len(words))) == expected


@pytest.mark.parametrize(
    ("system_name", "asked", "expected"),
    [
        ("icd9cm", "428.30", {"428.31": "Acute", "428.33": "Acute on chronic"}),
        ("icd9cm", "585.9", {"585.3": "Stage III", "585.4": "Stage IV"}),
        ("icd9cm", "410", {"410.91": "Initial", "410.90": "Not specified"}),
        ("icd10cm", "J96.10", {"J96.11": "With hypoxia", "J96.12": "With hypercapnia"}),
        ("icd10cm", "K57", {"K57.30": "Without bleeding", "K57.31": "With bleeding"}),
    ],
)
def test_answers_are_the_words_that_set_titles_apart(system_name, asked, expected):
    system = load_code_system(system_name)
    assert short_answers(system.title(asked), list(map(system.title, expected))) == list(expected.values())


def test_answers_that_would_look_alike_are_given_whole():
    titles = ["Ulcer (acute)", "Ulcer (chronic)"]
    assert short_answers("Ulcer", titles) == titles


def test_a_question_follows_its_code_onto_the_chart_and_goes_if_it_is_rejected(chart, coder):
    [row] = Worksheet(decisions.accept(actor=coder, chart=chart, code="285.9")).coded
    assert (row.question, [choice.answer for choice in row.choices]) == (
        "Which kind?",
        ["Sideroblastic", "Acute posthemorrhagic"],
    )
    sheet = Worksheet(decisions.reject(actor=coder, chart=chart, code="285.9", reason="Not documented"))
    assert [row.code for row in sheet.suggested if row.code.startswith("285")] == []


def test_the_page_gives_each_reason_and_escapes_the_quote(chart, coder, client_for):
    page = client_for(coder).get(chart.get_absolute_url()).text
    assert "<q>Mild &lt;b&gt;<strong>anemia</strong>&lt;/b&gt; &amp; low" in page
    assert "Anemia, &lt;simple&gt;" in page
    for words in ("Guidelines I.A.15", "is one code.", "first discharge diagnosis", "began in the stay", "Which type?"):
        assert words in page
    assert not chart.decisions.exists()


def test_a_reader_sees_the_proposals_but_has_no_key_for_them(chart, coder, other_coder, client_for):
    decisions.accept(actor=coder, chart=chart, code="427.31")
    page = client_for(other_coder).get(chart.get_absolute_url()).text
    assert "Proposed principal" in page and 'data-do="confirm' not in page and "acceptSure" not in page


def test_scores_stored_before_there_were_proposals_still_show(chart, coder, client_for):
    old = {name: value for name, value in chart.scoring.scores.items() if not name.startswith("principal")}
    for row in old["suggestions"] + old["shortlist"]:
        for name in ("rules", "index_path", "condition", "poa", "poa_reason", "question"):
            row.pop(name, None)
    Scoring.objects.update(scores=old)
    page = client_for(coder).get(chart.get_absolute_url()).text
    assert "Accept 4 sure" in page and 'data-instead="250.01"' in page and "<strong>anemia" in page
    assert "Proposed principal" not in page and "poa-proposal" not in page and "condition-name" not in page


def test_notes_are_shown_wherever_a_code_is_inspected(chart, coder, client_for, monkeypatch):
    notes = [
        TabularNote("427.31", NoteKind.INCLUDES, "a <fast> rhythm"),
        TabularNote("427", NoteKind.EXCLUDES, "in the newborn"),
        TabularNote("427", NoteKind.EXCLUDES, "after surgery"),
    ]
    monkeypatch.setattr("coding_app.review.tabular.notes_for", lambda _, code: notes if code == "427.31" else [])
    client, url = client_for(coder), chart.get_absolute_url()
    search, tree = client.post(url + "search/", {"query": "427.31"}), client.post(url + "tree/", {"code": "427.3"})
    for page in (client.get(url), search, tree):
        assert "<dt>Includes</dt><dd>a &lt;fast&gt; rhythm</dd>" in page.text
        assert '<dt>Excludes <span class="code">427</span></dt><dd>in the newborn; after surgery</dd>' in page.text
