from pathlib import Path

SYSTEMS = ("icd9cm", "icd10cm")


def cases_for(system):
    """Each case of cases.txt as its kind, its text, and the codes that are due and barred."""
    lines = (Path(__file__).parent / "cases.txt").read_text().splitlines()
    for line in lines:
        if line and not line.startswith("#"):
            kind, text, *codes = (cell.strip() for cell in line.split("|"))
            due, barred = codes[2 * SYSTEMS.index(system) :][:2]
            yield kind, text.replace("\\n", "\n").replace("DX ", "DISCHARGE DIAGNOSIS: "), due.split(), barred.split()
