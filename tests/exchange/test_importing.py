import csv
import io
from datetime import date, timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.utils import timezone

from coding_app.accounts.models import AccessRecord
from coding_app.charts.errors import Conflict
from coding_app.charts.models import Chart
from coding_app.common.errors import InputError
from coding_app.exchange import runs, services
from coding_app.exchange.models import Import
from coding_app.formats import limits
from coding_app.jobs.kinds import Queue
from coding_app.jobs.services import unfinished_jobs
from coding_app.operations import erasure
from coding_app.review import decisions
from tests.exchange.helpers import imported, previewed, score, settle
from tests.formats.samples import archive, mdm, pdf
from tests.support.jobs import run_jobs

NOTES = "id,mrn,age,sex,discharge date,text\nA1,P1,300,female,12/25/2014,Has CHF.\nA2,P2,45,M,03/04/2014,Gout.\n"
CODES = "id,seq_num,icd9_code\nA1,2,4019\nA1,1,01882\n"


def report_rows(batch):
    with batch.report.open() as report:
        return list(csv.DictReader(io.StringIO(report.read().decode("utf-8-sig"))))


def many(count, bad=None):
    return "id,text\n" + "".join(f"{n},{'' if n == bad else 'Has CHF.'}\n" for n in range(1, count + 1))


def test_a_preview_stores_no_chart_and_the_import_keeps_every_fact(coder):
    batch = previewed(coder, {"notes.csv": NOTES, "codes.csv": CODES}, "check")
    assert (batch.state, batch.counts["new"], batch.counts["coded"], Chart.objects.count()) == ("preview", 2, 1, 0)

    services.start(actor=coder, batch=batch)
    assert settle(batch).state == "done"
    chart = Chart.objects.get(external_id="A1")
    assert (chart.text, chart.codes, chart.purpose) == ("Has CHF.", ["018.82", "401.9"], "check")
    assert (chart.patient_id, chart.age, chart.sex, chart.discharge_date) == ("P1", 90, "F", date(2014, 12, 25))
    assert unfinished_jobs("charts.score").exists()
    assert [original.file.read().decode() for original in batch.originals.all()] == [NOTES, CODES]
    assert AccessRecord.objects.filter(target=str(batch), detail__startswith="2 charts stored").exists()


def test_history_stays_out_of_the_queue_and_needs_codes(coder):
    batch = imported(coder, {"notes.csv": NOTES, "codes.csv": CODES}, "history")
    assert list(Chart.objects.values_list("external_id", "state")) == [("A1", "history")]
    assert [row["id"] for row in report_rows(batch) if row["outcome"] == "skipped"] == ["A2"]


def test_a_bad_row_is_reported_and_a_retry_adds_only_it(coder):
    first = imported(coder, {"big.csv": many(1000, bad=617)})
    [row] = report_rows(first)
    assert (row["file"], row["row"], row["reason"]) == ("big.csv", "617", "The note is empty.")
    assert (first.counts["new"], first.counts["skipped"]) == (999, 1)

    second = imported(coder, {"mended.csv": many(1000)})
    assert (second.counts["new"], second.counts["existing"], Chart.objects.count()) == (1, 999, 1000)


def test_a_chart_with_a_code_left_out_waits_for_the_mended_file(coder):
    batch = imported(coder, {"a.csv": "id,text,codes\n1,CHF,4280\n2,Diabetes,4019; E11.9\n"})
    assert "E11.9 is an ICD-10 code" in report_rows(batch)[-1]["reason"]
    assert imported(coder, {"a.csv": "id,text,codes\n2,Diabetes,4019; 25000\n"}).counts["new"] == 1


def test_other_content_under_a_known_id_changes_nothing(coder):
    imported(coder, {"A1.txt": "CHF"})
    assert "other content" in report_rows(imported(coder, {"A1.txt": "Gout"}))[0]["reason"]
    assert Chart.objects.get().text == "CHF"


def test_documents_that_share_a_name_are_all_imported(coder):
    files = {"z.zip": archive({"ann/summary.txt": "CHF", "bo/summary.txt": "Gout", "bo/A1.txt": "Flu"})}
    assert [imported(coder, files).counts["new"] for _ in range(2)] == [3, 0]
    assert set(Chart.objects.values_list("external_id", flat=True)) == {"ann/summary.txt", "bo/summary.txt", "A1"}


def test_uploads_that_share_a_name_keep_their_own_originals(coder):
    files = [("summary.txt", io.BytesIO(text)) for text in (b"CHF", b"Gout")]
    settle(services.create_import(actor=coder, files=files, purpose="code", with_preview=False))
    kept = {chart.text: default_storage.open(chart.original).read() for chart in Chart.objects.all()}
    assert kept == {"CHF": b"CHF", "Gout": b"Gout"}


def test_columns_can_be_picked(coder):
    batch = previewed(coder, {"t.csv": "fall,brief\n7,CHF\n"})
    with pytest.raises(InputError, match="no chart"):
        services.start(actor=coder, batch=batch)
    columns = {"t.csv": {"fall": "id", "brief": "text"}}
    services.correct(actor=coder, batch=batch, purpose="code", columns=columns, date_order="")
    services.start(actor=coder, batch=settle(batch))
    settle(batch)
    assert Chart.objects.get().external_id == "7"


def test_the_order_of_dates_must_be_answered(coder):
    batch = previewed(coder, {"t.csv": "id,text,discharged\n7,CHF,03/04/2014\n"})
    with pytest.raises(InputError, match="day-first or month-first"):
        services.start(actor=coder, batch=batch)
    services.correct(actor=coder, batch=batch, purpose="code", columns={}, date_order="day-first")
    services.start(actor=coder, batch=settle(batch))
    settle(batch)
    assert Chart.objects.get().discharge_date == date(2014, 4, 3)


def test_a_crash_halfway_resumes_with_the_right_counts(coder, monkeypatch):
    batch = previewed(coder, {"big.csv": many(450)})
    services.start(actor=coder, batch=batch)
    store = runs.Storer.store

    def store_once(self, records):
        if Chart.objects.exists():
            raise RuntimeError
        store(self, records)

    with monkeypatch.context() as patch:
        patch.setattr(runs.Storer, "store", store_once)
        run_jobs(Queue.IMPORTS, crashes_ok=True)
    assert (settle(batch).state, Chart.objects.count()) == ("stopped", 200)

    services.start(actor=coder, batch=batch)
    assert (settle(batch).counts["new"], batch.counts["existing"], Chart.objects.count()) == (450, 0, 450)


def test_a_stopped_import_stores_no_more(coder):
    batch = previewed(coder, {"big.csv": many(450)})
    services.start(actor=coder, batch=batch)
    batch.refresh_from_db()

    def stop_after_first_batch(fraction, message):
        if Chart.objects.exists():
            services.stop(actor=coder, batch=batch)

    with pytest.raises(Conflict, match="stopped"):
        runs.carry_out(batch, stop_after_first_batch)
    assert Chart.objects.count() == 200


def test_undo_removes_its_own_charts_and_files(coder, stored_files):
    imported(coder, {"A1.txt": "Has CHF."})
    before = stored_files()
    batch = imported(coder, {"A1.txt": "Has CHF.", "A2.txt": "Gout."})
    services.undo(actor=coder, batch=batch)
    assert settle(batch).state == "undone"
    assert list(Chart.objects.values_list("external_id", flat=True)) == ["A1"]
    assert sorted(stored_files()) == sorted(before)


def test_undo_is_refused_once_work_has_begun_and_to_other_coders(coder, other_coder):
    batch = imported(coder, {"notes.csv": NOTES})
    with pytest.raises(PermissionDenied):
        services.undo(actor=other_coder, batch=batch)
    decisions.accept(actor=coder, chart=score("A1"), code="428.0")
    with pytest.raises(Conflict, match="work has begun on 1"):
        services.undo(actor=coder, batch=batch)


def test_a_chart_taken_up_during_an_undo_is_kept(coder):
    batch = imported(coder, {"notes.csv": NOTES})
    services.undo(actor=coder, batch=batch)
    decisions.accept(actor=coder, chart=score("A1"), code="428.0")
    assert "1 of its charts" in settle(batch).error
    assert Chart.objects.get().codes == ["428.0"]


def test_an_abandoned_preview_is_discarded(coder, stored_files):
    previewed(coder, {"a.txt": "CHF"})
    services.discard_abandoned()
    assert stored_files()
    Import.objects.update(created_at=timezone.now() - timedelta(days=8))
    services.discard_abandoned()
    assert (stored_files(), Import.objects.count()) == ([], 0)


def test_an_import_over_the_limit_leaves_nothing(coder, stored_files, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", 5)
    with pytest.raises(InputError, match="over the limit"):
        previewed(coder, {"a.txt": "CHF", "b.txt": "Gout"})
    assert (stored_files(), Import.objects.count()) == ([], 0)


def test_erasing_a_patient_removes_every_file_that_holds_them(coder, stored_files):
    imported(coder, {"notes.csv": NOTES, "other.txt": "Asthma.", "scan.pdf": pdf("")})
    imported(coder, {"again.zip": archive({"n.csv": NOTES})})
    previewed(coder, {"skipped.csv": "id,mrn,text\nB1,P1,\nB2,P3,Flu.\n"})

    assert len(erasure.erase(actor=None, patient_id="P1").originals) == 3
    assert stored_files() == [b"Asthma."]
    assert not any(Import.objects.values_list("findings", flat=True))


def test_a_later_addendum_joins_its_chart_once(coder):
    imported(coder, {"first.hl7": mdm("T02", "Has CHF.")})
    addendum = {"second.hl7": mdm("T06", "Also gout.", "D2", "D1")}
    assert imported(coder, addendum).counts["amended"] == 1
    whole_folder = addendum | {"copy.hl7": mdm("T02", "Has CHF.")}
    assert imported(coder, whole_folder).counts["existing"] == 1
    assert imported(coder, whole_folder | {"third.hl7": mdm("T06", "And flu.", "D3", "D1")}).counts["amended"] == 1
    assert [Chart.objects.get().text.count(words) for words in ("CHF", "gout", "flu")] == [1, 1, 1]


@pytest.mark.parametrize("worked_on", [False, True])
def test_a_later_replacement_never_rewrites_a_note_that_was_worked_on(coder, worked_on):
    imported(coder, {"first.hl7": mdm("T02", "Has CHF.")})
    if worked_on:
        decisions.accept(actor=coder, chart=score("first"), code="428.0")
    for _ in range(2):
        imported(coder, {"second.hl7": mdm("T10", "Corrected.", "D2", "D1")})
    chart = Chart.objects.get()
    assert (chart.external_id, chart.text.count("Corrected."), "CHF" in chart.text) == ("first", 1, worked_on)
