import numpy as np
import pytest

from coding_app.accounts.models import AccessRecord
from coding_app.charts.topics import request_placing
from coding_app.training.topics import npmi
from tests.support.jobs import run_jobs


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ([[1, 1, 0], [0, 0, 0]], 1),
        ([[1, 0], [0, 1]], -1),
        ([[1, 1], [1, 0], [0, 1], [0, 0]], 0),
        ([[1, 1], [1, 0], [0, 0], [0, 0]], 0.5),
        ([[1, 1], [1, 1]], 0),
        ([[1, 0], [0, 0]], None),
    ],
)
def test_npmi_by_hand(documents, expected):
    assert npmi(np.array(documents, bool)) == expected


def test_from_a_code_to_its_topic_and_on_to_example_charts(active, coder, client_for):
    client = client_for(coder)
    assert "being measured" in client.get("/topics/").text
    request_placing()
    run_jobs()
    page = client.get("/topics/", {"code": "chf"})
    assert "Measured on 120 charts" in page.text
    assert run_jobs() == 0
    rows = page.context["rows"]
    assert sum(row["share"] for row in rows) == pytest.approx(1, abs=1e-4)
    assert np.mean([row["coherence"] for row in rows]) > 0.1

    effect, _ = page.context["effects"][0]
    topic = client.get(f"/topics/{effect.topic}/").context
    assert {"orthopnea", "edema", "furosemide", "congestion"} & {word for word, _ in topic["words"]}
    assert "428.0" in [each.code for each in topic["effects"][:3]]
    assert all("428.0" in chart.codes for chart, _ in topic["examples"][:4])
    assert len(topic["examples"]) == 8
    assert AccessRecord.objects.filter(username="cody", target__contains="topic").count() == 3
    assert "No code of ICD-9-CM matches" in client.get("/topics/", {"code": "qqqqq"}).text
    assert client.get("/topics/12/").status_code == 404


def test_without_a_model(coder, client_for):
    assert "No model is active" in client_for(coder).get("/topics/").text
    assert client_for(coder).get("/topics/0/").status_code == 404
