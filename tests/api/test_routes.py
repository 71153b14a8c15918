import json
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from coding_app.accounts.models import AccessRecord, ApiToken
from coding_app.accounts.tokens import revoke_token
from coding_app.charts.models import Chart
from coding_app.jobs.kinds import Queue
from tests.exchange.helpers import imported, score
from tests.formats.samples import pdf
from tests.support.jobs import run_jobs

CHART = {"id": "A1", "text": "😀 Has\r\nCHF. ", "codes": ["486", "4019"]}


def error(response, status):
    assert response.status_code == status
    assert set(response.json()) == {"error"}
    assert set(response.json()["error"]) == {"code", "message"}
    return response.json()["error"]["message"]


def test_a_chart_is_created_once(api):
    assert [api.send("/charts", CHART).status_code for _ in range(2)] == [201, 200]
    assert api.send("/charts", CHART | {"codes": ["486", "401.9"]}).status_code == 200
    for change in ({"text": "Gout."}, {"codes": []}):
        assert "other content" in error(api.send("/charts", CHART | change), 409)
    assert Chart.objects.get().text == CHART["text"]


def test_no_suggestions_and_no_claim_until_it_is_scored(api):
    api.send("/charts", CHART)
    waiting = api.fetch("/charts/A1").json()
    assert (waiting["scored"], waiting["suggestions"], waiting["text"]) == (False, [], CHART["text"])
    assert [(code["code"], code["probability"]) for code in waiting["assigned"]] == [("486", None), ("401.9", None)]
    assert api.send("/queue/claim").status_code == 204

    score("A1")
    chart = api.fetch("/charts/A1").json()
    [span] = chart["suggestions"][0]["evidence"]
    assert (chart["scored"], chart["text"][span["start"] : span["end"]]) == (True, "CHF")
    assert chart["assigned"][0]["flags"] == ["unsupported"]
    assert "text" not in api.fetch("/suggestions/A1").json()
    assert AccessRecord.objects.filter(username="cody", action="view", target="chart A1").count() == 3


def test_a_claim_is_kept_by_its_holder(api, api_for, other_coder):
    api.send("/charts", CHART)
    score("A1")
    other = api_for(other_coder)
    assert [api.post("/api/v1/queue/claim").json() for _ in range(2)] == [{"id": "A1"}] * 2
    assert other.send("/queue/claim").status_code == 204
    assert "cody is working" in error(other.send("/decisions/A1", {"action": "accept", "code": "4280"}), 409)
    error(other.send("/queue/release", {"id": "A1"}), 403)
    assert api.send("/queue/release", {"id": "A1"}).json()["holder"] is None
    assert other.send("/queue/claim").json() == {"id": "A1"}


@pytest.mark.parametrize("name", ["2014/12 a.b", "a/decisions", "50%?#&", "é😀", "/a//b/", "=1+1", "a\nb", "search"])
def test_ids_may_hold_anything(api, name):
    assert api.send("/charts", CHART | {"id": name}).status_code == 201
    for route in ("charts", "suggestions", "decisions"):
        assert api.fetch(f"/{route}/{quote(name, safe='')}").json()["id"] == name


def test_doubtful_codes_and_unread_fields_are_kept_or_reported(api):
    chart = api.send("/charts", {"id": 7, "text": "CHF", "codes": ["6009", "250.0"], "code": "1", "age": 300}).json()
    assert (chart["id"], chart["codes"], chart["age"], len(chart["warnings"])) == ("7", ["600.9", "250.0"], 90, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": " "}, "empty"),
        ({"text": None}, "text: "),
        ({"text": "zebrafinch\0"}, "U+0000"),
        ({"text": "zebrafinch\ud800"}, "text: "),
        ({"text": ["zebrafinch"]}, "text: "),
        ({"id": ""}, "id is empty"),
        ({"codes": ["E11.9"]}, "ICD-10"),
        ({"codes": [1882]}, "codes.0: "),
        ({"codes": ["zebrafinch"]}, "not an ICD-9-CM code"),
        ({"sex": "zebrafinch"}, "sex"),
    ],
)
def test_bad_charts_are_refused_without_being_quoted(api, change, message):
    said = error(api.send("/charts", json.dumps(CHART | change)), 422)
    assert message in said
    assert "zebrafinch" not in said
    assert not Chart.objects.exists()


def test_every_error_has_one_shape(api, settings):
    error(api.send("/charts", "{"), 400)
    error(api.send("/charts", "[]"), 422)
    error(api.fetch("/charts/absent"), 404)
    error(api.fetch("/charts/%00"), 404)
    error(api.fetch("/nowhere"), 404)
    error(api.fetch("/queue/claim"), 405)
    error(api.fetch("/charts", state="nonsense"), 422)
    error(api.fetch("/export"), 403)
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10
    assert "over the limit" in error(api.send("/charts", CHART), 413)


def test_only_a_live_token_gets_in(api, coder, client, client_for):
    for path, operations in client.get("/api/v1/openapi.json").json()["paths"].items():
        for method in operations:
            url = path.replace("{id}", "1").replace("{code}", "486")
            error(client_for(coder).generic(method.upper(), url), 401)
    assert api.fetch("/queue").status_code == 200
    revoke_token(actor=coder, token=ApiToken.objects.get())
    error(api.fetch("/queue"), 401)


def test_a_whole_review(api):
    api.send("/charts", CHART)
    score("A1")
    for decision in (
        {"action": "accept", "code": "4280", "revision": 0},
        {"action": "reject", "code": "486", "reason": "Ruled out"},
        {"action": "swap", "code": "401.9", "to": "401.1"},
        {"action": "move", "code": "428.0", "position": 1},
        {"action": "set_poa", "code": "428.0", "poa": "Y"},
        {"action": "attach_evidence", "code": "401.1", "start": 2, "end": 5},
        {"action": "accept", "code": "250.0"},
    ):
        review = api.send("/decisions/A1", decision).json()
    assert review["codes"] == ["428.0", "401.1", "250.0"]
    assert review["decisions"][1]["evidence"] == [{"start": 2, "end": 5}]
    assert [(edit["code"], edit["blocking"]) for edit in review["edits"]] == [("250.0", True)]

    error(api.send("/decisions/A1", {"action": "undo", "revision": 0}), 409)
    error(api.send("/queue/finish", {"id": "A1"}), 422)
    api.send("/decisions/A1", {"action": "undo"})
    steps = [("hold", {"reason": "Query"}), ("resume", {}), ("finish", {}), ("reopen", {"reason": "Late result"})]
    states = [api.send(f"/queue/{step}", {"id": "A1", **body}).json()["state"] for step, body in steps]
    assert states == ["held", "open", "finished", "open"]
    assert api.send("/addenda/A1", {"text": "Also gout."}).json()["scored"] is False


def test_paging_and_search(api, django_assert_max_num_queries):
    for number in range(5):
        api.send("/charts", {"id": f"C{number}", "text": "Gout." if number == 3 else "CHF."})
    with django_assert_max_num_queries(5):
        page = api.fetch("/charts", limit=2, offset=2).json()
    assert ([item["id"] for item in page["items"]], page["count"], page["next_offset"]) == (["C2", "C3"], 5, 4)
    assert api.fetch("/charts", limit=2, offset=4).json()["next_offset"] is None
    assert [item["id"] for item in api.send("/search", {"search": "gout", "in_notes": True}).json()["items"]] == ["C3"]
    assert api.fetch("/queue").json()["scoring"] == 5


def test_a_file_becomes_a_chart_and_is_kept_once(api, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def upload(name, data, **fields):
        return api.post("/api/v1/files", {"file": SimpleUploadedFile(name, data), **fields})

    chart = upload("A7.pdf", pdf("CHF"), codes="4280; 486").json()
    assert (chart["id"], chart["text"], chart["codes"]) == ("A7", "CHF", ["428.0", "486"])
    assert upload("A7.pdf", pdf("CHF"), codes="4280; 486").status_code == 200
    assert "scan" in error(upload("A8.pdf", pdf("")), 422)
    assert "/imports" in error(upload("t.csv", b"id,text\n1,CHF\n2,Gout\n"), 422)
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [pdf("CHF")]


def test_import_export_and_undo(api_for, auditor):
    api = api_for(auditor)
    table = SimpleUploadedFile("t.csv", b"id,text,codes\n1,CHF,4280\n2,,486\n")
    started = api.post("/api/v1/imports", {"files": [table], "purpose": "history"})
    assert started.status_code == 202
    path = f"/imports/{started.json()['id']}"
    run_jobs(Queue.IMPORTS)
    assert api.fetch(path).json()["counts"]["skipped"] == 1
    assert b"The note is empty" in api.fetch(f"{path}/report").getvalue()
    assert json.loads(api.fetch("/export", state="history").getvalue())["codes"] == ["428.0"]
    assert api.delete(f"/api/v1{path}").status_code == 202
    run_jobs(Queue.IMPORTS)
    assert not Chart.objects.exists()


def test_codes_and_models(api):
    assert api.fetch("/codes", q="4280").json()["items"][0]["code"] == "428.0"
    code = api.fetch("/codes/2500").json()
    assert (code["billable"], code["path"][-1]["code"], code["children"][0]["code"]) == (False, "250", "250.00")
    error(api.fetch("/codes/4287"), 404)
    error(api.fetch("/models/active"), 404)
    api.send("/charts", CHART)
    version = score("A1").scoring.version
    assert [(model["id"], model["active"]) for model in api.fetch("/models").json()["items"]] == [(version.pk, False)]


def test_what_is_over_a_limit_gives_413(api):
    chart, too_long = {"id": "A1", "text": "Gout."}, "a" * 1_000_001
    api.send("/charts", chart)
    deep = [f'{{"id": "A2", "text": "Gout.", "x": {"[" * depth}{"]" * depth}}}' for depth in (200, 5000)]
    replies = [
        api.send("/charts", chart | {"text": too_long}),
        api.send("/charts", chart | {"id": "a" * 201}),
        api.send("/charts", chart | {"codes": ["486"] * 501}),
        api.send("/addenda/A1", {"text": too_long}),
        api.post("/api/v1/files", {"file": SimpleUploadedFile("long.txt", too_long.encode())}),
        *(api.send("/charts", body) for body in deep),
    ]
    assert [(reply.status_code, reply.json()["error"]["code"]) for reply in replies] == [(413, "too_large")] * 7


@pytest.mark.parametrize("chart_id", [".", ".."])
def test_an_id_that_no_url_could_reach_is_refused(api, chart_id):
    assert "stand for a folder" in api.send("/charts", {"id": chart_id, "text": "Gout."}).json()["error"]["message"]


def test_a_discharge_in_the_future_is_stored_with_a_remark(api, coder, client_for):
    reply = api.send("/charts", {"id": "A1", "text": "Gout.", "discharge_date": "2962-01-01"})
    assert reply.status_code == 201 and "is in the future" in reply.json()["warnings"][0]
    form = {"text": "Flu.", "discharge_date": "2962-01-01"}
    assert "2962-01-01, is in the future" in client_for(coder).post("/charts/new/", form, follow=True).text
    batch = imported(coder, {"a.csv": "id,text,discharge_date\nB1,Flu.,2962-01-01\nB2,Croup.,2962-01-02\n"})
    assert sum("in the future" in notice["message"] for notice in batch.findings["notices"]) == 1
