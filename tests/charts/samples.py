"""Synthetic charts with suggestions spelt out, for tests that are not about the engine."""

import itertools

from coding_app.charts.models import Chart
from coding_app.charts.scoring import store_scores
from coding_app.charts.services import create_chart
from coding_app.encounter import Case
from coding_app.engine.results import Citation, CodeScore, Scores, ShortlistEntry, Span
from coding_app.registry.models import ModelVersion
from coding_app.registry.services import activate, active_version

NOTE = (
    "DISCHARGE DIAGNOSES:\r\n1. Acute on chronic systolic heart failure \U0001f642 with atrial fibrillation.\r\n"
    "2. Hypertension.\r\n3. Diabetes.\r\n\r\n"
    "HOSPITAL COURSE:\r\nNo evidence of pneumonia. Mother had breast cancer.\r\n"
    "Hypertension was controlled. Mild <b>anemia</b> & low potassium were noted.\r\n"
)
SUBMITTED = ["428.9", "401.9", "486"]
_numbers = itertools.count(1)


def span(words, status="affirmed", after=0):
    start = NOTE.index(words, after)
    return Span(start, start + len(words), status)


def scores(risk=1.5, topic_mix=(0.7, 0.2, 0.1)):
    hypertension = [span("Hypertension"), span("Hypertension", after=NOTE.index("Mother"))]
    return Scores(
        suggestions=[
            CodeScore("427.31", 0.92, 0.3, [span("atrial fibrillation")], ["missing"], "The summary states it."),
            CodeScore("428.23", 0.9, 0.2, [span("Acute on chronic systolic heart failure")]),
            CodeScore("250.00", 0.45, 0.1, [span("Diabetes")]),
            CodeScore("250.01", 0.35, 0.1, [span("Diabetes")]),
            CodeScore("285.9", 0.3, 0.1, [span("anemia")]),
            CodeScore("280.9", 0.1, 0.1, topic_words=["anemia", "mild"]),
        ],
        assigned=[
            CodeScore("428.9", 0.2, 0.3, [span("heart failure")], ["specificity"], "More is stated.", "428.23"),
            CodeScore("401.9", 0.95, 0.4, hypertension),
            CodeScore("486", 0.02, 0.1, [span("No evidence of pneumonia.", "negated")], ["unsupported"], "Ruled out."),
        ],
        shortlist=[
            ShortlistEntry("427.31", 0.92),
            ShortlistEntry("250.0", 0.8, ["250.00", "250.01"], choose=True),
            ShortlistEntry("285.9", 0.3, ["280.9"]),
        ],
        mentions=[span("pneumonia", "negated"), span("breast cancer", "family")],
        topic_mix=list(topic_mix),
        token_topics=[[word.start, word.end, topic] for word, topic in ((span("heart"), 0), (span("Diabetes"), 2))],
        risk=risk,
    )


def guided_scores(topic_mix=(0.7, 0.2, 0.1)):
    """For the note without codes, with all that the guidelines add: conditions, rules, a question and proposals."""
    combined = Citation("with", "Guidelines I.A.15", "Hypertension with heart failure is one code.")
    at_admission = {"poa": "Y", "poa_reason": "It is long-standing."}
    suggestions = [
        CodeScore("427.31", 0.95, 0.3, [span("atrial fibrillation")], poa="N", poa_reason="It began in the stay."),
        CodeScore("428.23", 0.9, 0.2, [span("systolic heart failure")], condition="402.91", **at_admission),
        CodeScore("V16.3", 0.88, 0.1, [span("breast cancer", "family")], poa="Y"),
        CodeScore("402.91", 0.85, 0.2, [span("Hypertension")], condition="402.91", rules=[combined], **at_admission),
        CodeScore("285.9", 0.6, 0.1, [span("anemia")], index_path="Anemia, <simple>", **at_admission),
        CodeScore("250.00", 0.45, 0.1, [span("Diabetes")]),
        CodeScore("250.01", 0.4, 0.1, [span("Diabetes")]),
    ]
    shortlist = [
        *(ShortlistEntry(score.code, score.probability) for score in suggestions[:4]),
        ShortlistEntry("250", 0.85, ["250.00", "250.01"], choose=True, question="Which type?"),
        ShortlistEntry("285.9", 0.6, ["285.0", "285.1"], question="Which kind?"),
    ]
    reason = "It is the first discharge diagnosis."
    return Scores(suggestions, [], shortlist, topic_mix=list(topic_mix), principal="402.91", principal_reason=reason)


def new_version(**fields):
    """An active version that has no file."""
    number = next(_numbers)
    defaults = {"code_system": "icd9cm", "missing_threshold": 0.6, "unsupported_threshold": 0.1}
    version = ModelVersion.objects.create(sha256=str(number), file=f"absent-{number}", **defaults | fields)
    activate(actor=None, version=version)
    return version


def waiting_chart(name=None, *, text=NOTE, codes=SUBMITTED, purpose=None, is_demo=False, original="", **patient):
    new = Case.of(name or f"C{next(_numbers)}", text, codes, **patient).with_original(original, "")
    return create_chart(actor=None, chart=new, purpose=purpose, is_demo=is_demo)[0]


def scored_chart(name=None, *, result=None, **options):
    chart = waiting_chart(name, **options)
    store_scores(active_version() or new_version(), {chart: result or scores()})
    return fresh(chart)


def fresh(chart):
    return Chart.objects.get(pk=chart.pk)
