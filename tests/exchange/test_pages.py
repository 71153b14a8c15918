from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from coding_app.charts.models import Chart
from coding_app.exchange.models import Import
from tests.exchange.helpers import imported, previewed, settle


def test_markup_in_a_name_header_or_note_stays_text(coder, client_for):
    batch = previewed(coder, {'../<i>"a\r\nb.csv': "id,text,<u>h\n<s>1,<b>CHF,x\n"})
    client = client_for(coder)
    page = client.get(batch.get_absolute_url()).text + client.get(reverse("exchange:imports")).text
    assert all(f"<{tag}>" not in page and f"&lt;{tag}&gt;" in page for tag in "iusb")

    original = batch.originals.get()
    assert original.file.name.startswith("imports/original-")
    download = client.get(reverse("exchange:original", args=[batch.pk, original.pk]))
    assert download["Content-Disposition"] == 'attachment; filename="<i>\\"ab.csv"'


def test_a_changed_choice_is_previewed_before_it_is_imported(coder, client_for):
    client = client_for(coder)
    upload = SimpleUploadedFile("t.csv", b"id,text,other\n1,CHF,Gout\n")
    client.post(reverse("exchange:imports"), {"files": [upload], "purpose": "code"})
    batch = settle(Import.objects.get())
    for state in ("preview", "done"):
        client.post(reverse("exchange:confirm", args=[batch.pk]), {"purpose": "code", "column-0-2": "text"})
        assert settle(batch).state == state
    assert Chart.objects.get().text == "Gout"


def test_an_upload_without_files_is_explained(coder, client_for):
    assert "No file was given" in client_for(coder).post(reverse("exchange:imports"), {"purpose": "code"}).text


def test_the_page_says_when_no_worker_runs(coder, client_for):
    data = {"files": [SimpleUploadedFile("a.txt", b"CHF")], "purpose": "code"}
    assert "No import worker" in client_for(coder).post(reverse("exchange:imports"), data, follow=True).text


def test_an_import_is_seen_by_its_owner_and_auditors_alone(coder, other_coder, auditor, client_for):
    batch = imported(coder, {"a.txt": "CHF"})
    for name in ("import", "report"):
        url = reverse(f"exchange:{name}", args=[batch.pk])
        assert [client_for(user).get(url).status_code for user in (coder, auditor, other_coder)] == [200, 200, 404]
    assert client_for(auditor).post(reverse("exchange:undo", args=[batch.pk])).status_code == 403


def test_export_takes_the_queues_filters_and_search(coder, auditor, client_for):
    imported(coder, {"a.txt": "CHF", "b.txt": "Gout"})
    client, url = client_for(auditor), reverse("exchange:export")
    assert "0 charts match" in client.get(url).text
    assert "2 charts match" in client.get(url, {"state": "todo"}).text
    session = client.session
    session["queue_search"] = {"search": "gout", "in_notes": True}
    session.save()
    assert "1 chart matches" in client.get(url, {"state": "todo"}).text

    download = client.post(url, {"state": "nonsense", "format": "csv", "download": ""})
    assert "Select a valid choice" in download.text
