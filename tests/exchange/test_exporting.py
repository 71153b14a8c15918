import json

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command

from coding_app.accounts.models import AccessRecord
from coding_app.charts.models import Chart
from coding_app.charts.services import create_chart
from coding_app.encounter import Case
from coding_app.exchange.exports import export_charts
from coding_app.exchange.models import Import
from coding_app.review import decisions, workflow
from coding_app.review.filters import QueueFilter
from tests.exchange.helpers import score
from tests.formats.samples import read

NOTE = "😀 Has\r\nCHF."


def finish(coder, name, **options):
    create_chart(actor=coder, chart=Case.of(name, NOTE, ["486", "018.82"]), **options)
    chart = score(name)
    decisions.reject(actor=coder, chart=chart, code="486", reason="Ruled out")
    decisions.accept(actor=coder, chart=chart, code="428.0")
    decisions.move(actor=coder, chart=chart, code="428.0", position=0)
    decisions.set_poa(actor=coder, chart=chart, code="428.0", poa="Y")
    workflow.finish(actor=coder, chart=chart)


def exported(user, format_name="jsonl", with_text=True, **filters):
    export = export_charts(actor=user, selection=QueueFilter(**filters), format_name=format_name, with_text=with_text)
    return b"".join(export.content)


def test_final_codes_decisions_flags_and_offsets(coder, auditor):
    finish(coder, "A1")
    line = json.loads(exported(auditor))
    assert line["codes"] == ["428.0", "018.82"]
    added, kept, removed = line["decisions"]
    assert (added["decision"], added["flags"], added["present_on_admission"]) == ("accepted", ["missing"], "Y")
    assert [line["text"][span["start"] : span["end"]] for span in added["evidence"]] == ["CHF"]
    assert (kept["decision"], kept["flags"], kept["position"]) == ("", ["unsupported"], 2)
    assert (removed["code"], removed["position"], removed["reason"]) == ("486", None, "Ruled out")
    assert AccessRecord.objects.filter(action="export", username="audrey", detail="jsonl, with notes").exists()


@pytest.mark.parametrize("format_name", ["csv", "xlsx", "jsonl", "fhir"])
def test_notes_leave_only_when_asked_for(coder, auditor, format_name):
    finish(coder, "A1")
    [record], _ = read(exported(auditor, format_name))
    assert (record.id, record.text, record.codes) == ("A1", NOTE, ("428.0", "018.82"))
    with pytest.raises(Exception, match="No note was found"):
        read(exported(auditor, format_name, with_text=False))


def test_synthetic_charts_never_mix_with_real_ones(coder, auditor):
    finish(coder, "demo", is_demo=True)
    assert json.loads(exported(auditor))["synthetic"]
    finish(coder, "real")
    assert json.loads(exported(auditor))["id"] == "real"
    assert json.loads(exported(auditor, demo="demo"))["id"] == "demo"


def test_coders_cannot_export(coder):
    with pytest.raises(PermissionDenied):
        exported(coder)


def test_queries_do_not_grow_with_the_charts(coder, auditor, django_assert_max_num_queries):
    for number in range(6):
        finish(coder, f"A{number}")
    with django_assert_max_num_queries(6):
        assert exported(auditor).count(b"\n") == 6


def test_the_commands_go_there_and_back(coder, tmp_path, capsys):
    finish(coder, "A1")
    create_chart(actor=coder, chart=Case.of("unfinished", "Gout."))
    call_command("export_charts", "--out", tmp_path / "out.xlsx", "--with-text")
    Chart.objects.all().delete()

    call_command("import_charts", tmp_path / "out.xlsx", "--purpose", "history", "--preview")
    assert (Chart.objects.count(), Import.objects.count()) == (0, 0)
    call_command("import_charts", tmp_path / "out.xlsx", "--purpose", "history", "--report", tmp_path / "report.csv")
    chart = Chart.objects.get()
    assert (chart.external_id, chart.text, chart.codes, chart.state) == ("A1", NOTE, ["428.0", "018.82"], "history")
    assert "1 new, 0 already here" in capsys.readouterr().out
    assert (tmp_path / "report.csv").read_text("utf-8-sig").startswith("file,row")

    call_command("import_charts", "--undo", Import.objects.get().pk)
    assert not Chart.objects.exists()


def test_the_import_command_asks_rather_than_guess(db, tmp_path):
    (tmp_path / "t.csv").write_text("fall,text,discharged\n7,CHF,03/04/2014\n")
    (tmp_path / "scan.png").write_bytes(b"\x89PNG")
    with pytest.raises(CommandError, match="scan.png: This is an image.*Nothing was imported"):
        call_command("import_charts", tmp_path)
    with pytest.raises(CommandError, match="day-first or month-first"):
        call_command("import_charts", tmp_path, "--skip-unreadable")
    assert not Import.objects.exists()
    call_command("import_charts", tmp_path, "--skip-unreadable", "--date-order=day-first", "--column=fall=id")
    assert Chart.objects.get().external_id == "7"
