"""Time and peak memory of `import_charts` on a table of 10 kB notes and a table of twelve code rows for each.

python -m benchmarks.bulk_import [--notes 50000]
"""

import argparse
import csv
import gzip
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from coding_app.common.paths import cache_dir
from coding_app.terminology import load_code_system

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
NOTE_CHARACTERS = 10_000
CODES_PER_NOTE = 12
TARGET_MEGABYTES = 500
TARGET_GROWTH = 11  # Ten times the notes, with a tenth to spare for noise.


def write_tables(folder: Path, notes: int) -> None:
    """In MIMIC-III's layout. The code rows are shuffled, so that the join cannot lean on their order."""
    system, chance = load_code_system("icd9cm"), random.Random(0)
    billable = [code for code in system.codes if system.is_billable(code)]
    prose = "\n".join(f'Seen for "{system.title(code)}", and treated.' for code in billable)
    note_table, code_table = folder / "NOTEEVENTS.csv", folder / "DIAGNOSES_ICD.csv.gz"
    with note_table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["ROW_ID", "SUBJECT_ID", "HADM_ID", "CHARTDATE", "CATEGORY", "DESCRIPTION", "ISERROR", "TEXT"])
        for number in range(notes):
            start = chance.randrange(len(prose) - NOTE_CHARACTERS)
            text = prose[start : start + NOTE_CHARACTERS]
            writer.writerow(
                [number, number // 2, 100_000 + number, "2150-01-01", "Discharge summary", "Report", "", text]
            )
    rows = [
        f"{number // 2},{100_000 + number},{position},{code.replace('.', '')}\n"
        for number in range(notes)
        for position, code in enumerate(chance.sample(billable, CODES_PER_NOTE), 1)
    ]
    chance.shuffle(rows)
    with gzip.open(code_table, "wt", compresslevel=1) as packed:
        packed.writelines(["SUBJECT_ID,HADM_ID,SEQ_NUM,ICD9_CODE\n", *rows])


def measure(notes: int) -> tuple[float, float]:
    """Seconds and peak megabytes of the whole command, on an empty SQLite database that is already migrated."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch) / "data"
        env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        env |= {"CODER_DATA_DIR": str(data), "CODER_CACHE_DIR": str(cache_dir()), "CODER_BROKER": "embedded"}
        manage = [sys.executable, str(MANAGE)]
        subprocess.run([*manage, "migrate", "--verbosity=0"], env=env, check=True)
        # Another process writes the tables: a child's peak counts its parent's memory at the moment of the fork.
        subprocess.run([sys.executable, "-m", __spec__.name, f"--notes={notes}", f"--write={scratch}"], check=True)
        tables = [str(path) for path in sorted(Path(scratch).glob("*.csv*"))]

        started = time.perf_counter()
        process = subprocess.Popen([*manage, "import_charts", *tables, "--purpose=check"], env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)

        with closing(sqlite3.connect(next(data.glob("*.sqlite3")))) as database:
            stored = database.execute("SELECT count(*), sum(json_array_length(codes)) FROM charts_chart").fetchone()
        if process.returncode or stored != (notes, notes * CODES_PER_NOTE):
            raise SystemExit(f"The import stored {stored} charts and codes, and ended with {process.returncode}.")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=50_000, help="it is also run with a tenth as many")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the two tables there")
    options = parser.parse_args()
    if options.write:
        write_tables(options.write, options.notes)
        return
    results = {notes: measure(notes) for notes in (options.notes // 10, options.notes)}
    for notes, (seconds, megabytes) in results.items():
        print(
            f"{notes:>7,} notes, {notes * CODES_PER_NOTE:>8,} code rows: {seconds:6.1f} s, "
            f"peak {megabytes:.0f} MB (target: under {TARGET_MEGABYTES} MB)"
        )
    (small, _), (large, _) = results.values()
    print(f"Ten times the notes took {large / small:.1f} times as long (target: linear, at most {TARGET_GROWTH})")


if __name__ == "__main__":
    main()
