"""Writes this version's upgrade fixtures, from synthetic charts, to tests/upgrade/fixtures/VERSION,
and what its model says of some charts to tests/upgrade/scores/VERSION.

Run `python -m tests.upgrade.make_fixtures` once for each release. Never remake those of a version that has shipped:
they stand for what its users have on disk.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from coding_app import __version__
from coding_app.demo.generator import generate_charts
from coding_app.demo.summaries import load_summaries
from tests.support.stack import Stack, wait_for

FIXTURES = Path(__file__).parent / "fixtures"
SCORES = Path(__file__).parent / "scores"
EXPORT = ["export_charts", "--format", "jsonl", "--with-text", "--state", "all"]
NOTE = "SYNTHETIC NOTE. Discharge diagnoses: pneumonia and atrial fibrillation. No heart failure."
FORGET_THIS_MACHINE = """
from coding_app.jobs.models import Job, Worker
Worker.objects.all().delete()
Job.objects.update(worker="")
"""
DRAW_AUDIT = """
from coding_app.accounts.models import User
from coding_app.review.audits import draw_sample
draw_sample(actor=User.objects.get(username="audrey"), size=1, sampling="random")
"""


def as_json_lines(cases):
    rows = (
        {"id": case.id, "text": case.text, "codes": case.codes, "patient_id": case.stay.patient_id} for case in cases
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def use_the_product(stack, history):
    """Leaves imported history, and a chart that is finished and under audit, one on hold, and one half done."""
    api = stack.api()

    def post(path, **body):
        api.post(f"/api/v1/{path}", json=body).raise_for_status()

    number = api.post("/api/v1/imports", data={"purpose": "history"}, files={"files": ("h.jsonl", history)}).json()[
        "id"
    ]
    wait_for(lambda: api.get(f"/api/v1/imports/{number}").json()["state"] == "done", "the import")
    for name in ("FINISHED", "HELD", "OPEN"):
        post("charts", id=name, text=NOTE, codes=["428.0"], age=70, sex="F", patient_id="SYNTHETIC-1")
        stack.wait_until_scored(name)
        post(f"decisions/{name}", action="accept", code="486")
        post(f"decisions/{name}", action="set_poa", code="486", poa="Y")
        post(f"decisions/{name}", action="reject", code="428.0", reason="Ruled out")
        if name == "FINISHED":
            post("queue/finish", id=name)
        elif name == "HELD":
            post("queue/hold", id=name, reason="Which organism?")
    stack.python(DRAW_AUDIT)


def keep(stack, folder):
    """The model is most of the size, so it is kept once, in the data folder, and left out of the backup."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(stack.data_dir / "files", folder / "data" / "files")
    with closing(sqlite3.connect(stack.data_dir / "coder.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(folder / "data" / "coder.sqlite3")])
    (folder / "export.jsonl").write_text(stack.manage(*EXPORT).stdout)
    stack.manage("backup", "backup.zip")
    with ZipFile(stack.folder / "backup.zip") as whole, ZipFile(folder / "backup-without-files.zip", "w") as rest:
        for member in whole.infolist():
            if not member.filename.startswith("files/"):
                rest.writestr(member, whole.read(member))


def pin_scores(stack, trained_on, folder):
    """A training chart, charts like it, and summaries in other words."""
    cases = [trained_on, *generate_charts(2, seed=41), *(summary.case for summary in load_summaries()[:3])]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "charts.jsonl").write_text(as_json_lines(cases))
    lines = stack.manage("suggest", folder / "charts.jsonl", "--model", "model.hslda", "--format", "jsonl").stdout
    rows = ({key: value for key, value in json.loads(line).items() if key != "text"} for line in lines.splitlines())
    (folder / "scores.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        stack, cases = Stack(scratch, env={"CODER_BROKER": "embedded"}), generate_charts(60)
        (stack.folder / "train.jsonl").write_text(as_json_lines(cases))
        stack.manage("train", "train.jsonl", "--out", "model.hslda", "--topics", 4, "--sweeps", 20)
        stack.manage("activate_model", "model.hslda")
        with stack:
            use_the_product(stack, as_json_lines(cases[:3]))
        stack.python(FORGET_THIS_MACHINE)
        keep(stack, FIXTURES / __version__)
        pin_scores(stack, cases[0], SCORES / __version__)
    print(f"Wrote {FIXTURES / __version__}")


if __name__ == "__main__":
    main()
