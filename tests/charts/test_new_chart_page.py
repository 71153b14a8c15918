import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from coding_app.accounts.models import AccessRecord, Action
from coding_app.charts.models import Chart, Purpose
from coding_app.jobs.models import Job, Worker
from coding_app.registry.starter import request_starter
from tests.charts.samples import new_version


@pytest.fixture
def send(coder, client_for):
    client = client_for(coder)
    return lambda **fields: client.post("/charts/new/", fields, follow=True)


def test_a_pasted_summary_is_stored_once_and_unknown_codes_are_named(send):
    page = send(text="Heart failure.", codes="4280; 6009", age=70, sex="F").text
    assert "600.9 is not billable; it is kept as written. More specific: 600.90, 600.91." in page
    page = send(text="Gout.", codes="274.9 999.99").text
    assert "999.99 is not in the ICD-9-CM code set" in page and "Unknown code" in page
    assert "already here" in send(text="Gout.", codes="274.9 999.99").text
    first, _ = Chart.objects.order_by("pk")
    assert (first.codes[0], first.age, first.sex, first.purpose) == ("428.0", 70, "F", Purpose.CHECK)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": "  "}, "The summary is empty"),
        ({"text": "Kept words", "codes": "E11.9"}, "E11.9 is an ICD-10 code"),
        ({"text": "Kept words", "file": SimpleUploadedFile("a.txt", b"x")}, "not both"),
        ({"file": SimpleUploadedFile("a.txt", b"")}, "is empty"),
        ({"file": SimpleUploadedFile("a.csv", b"id,text\n1,Gout flare.\n2,Asthma attack.\n")}, "holds 2 charts"),
    ],
)
def test_bad_input_is_explained_and_the_text_is_kept(send, fields, message):
    page = send(**fields).text
    assert message in page and fields.get("text", "").strip() in page
    assert not Chart.objects.exists()


def test_two_files_of_one_name_make_two_charts_and_keep_their_originals(send, coder, client_for):
    for content in ("Ménière disease.".encode("cp1252"), b"Gout.", b"Gout."):
        send(file=SimpleUploadedFile('sum"mary.txt', content))
    first, second = Chart.objects.order_by("pk")
    assert (first.external_id, first.text, second.text) == ('sum"mary', "Ménière disease.", "Gout.")
    download = client_for(coder).get(f"/charts/{second.pk}/original/")
    assert download.getvalue() == b"Gout." and download["Content-Disposition"].startswith("attachment")
    assert AccessRecord.objects.filter(action=Action.EXPORT, target=second.log_target).exists()


def test_an_id_that_the_user_typed_is_never_changed(send):
    send(text="Gout.", external_id="A1")
    assert "A1 is already here with other content" in send(text="Asthma.", external_id="A1").text


def test_the_page_says_what_a_chart_is_waiting_for(send):
    assert "It will be scored when the worker returns" in send(text="Gout.").text
    Worker.objects.create(name="w", queue="scoring")
    request_starter()
    Job.objects.filter(kind="registry.starter").update(progress=0.4)
    page = send(text="Gout.").text
    assert "Waiting for the starter model" in page and 'value="40"' in page and "worker is not running" not in page
    new_version(is_starter=True)
    page = send(text="Gout.").text
    assert "This page updates by itself" in page and "Starter model." in page
    new_version(is_demo=True)
    assert "Demo model." in send(text="Gout.").text


def test_a_summary_pasted_under_an_earlier_release_is_still_the_same_chart(send):
    send(text="Gout.", codes="274.9", age=70, sex="F", patient_id="P1", discharge_date="2014-03-04")
    Chart.objects.update(
        external_id="note-91ef0547", content_hash="6a11bc7bc7609b037eddfd144eddda9d861a62e7d65ef7573812da0ec7fce3b1"
    )  # As 0.1.0 stored it.
    page = send(text="Gout.", codes="274.9", age=70, sex="F", patient_id="P1", discharge_date="2014-03-04").text
    assert "already here" in page
    assert Chart.objects.count() == 1
