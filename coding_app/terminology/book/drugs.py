"""The table of drugs and chemicals, with the brand names and newer drugs that it lacks."""

from enum import StrEnum
from typing import NamedTuple

from coding_app.common.word_lists import read_rows
from coding_app.terminology.book.contents import Index, essential
from coding_app.terminology.tree import CodeSystem


class Intent(StrEnum):
    ACCIDENT = "accidental poisoning"
    SELF_HARM = "intentional overdose"
    ASSAULT = "assault by poisoning"
    UNDETERMINED = "poisoning of undetermined intent"
    ADVERSE_EFFECT = "adverse effect"


class Drug(NamedTuple):
    """`kind` is its row of drugs.txt, if it has one. `cells` is its row of the official table, if that is installed."""

    generic: str
    kind: str
    cells: tuple[str, ...]

    def codes(self, system: CodeSystem, intent: Intent) -> list[str]:
        """The poisoning first, and then its external cause where the system has a separate code for that."""
        columns = system.scheme.drug_columns.get(intent.name, ())
        return [self.cells[column] for column in columns if column < len(self.cells) and self.cells[column] in system]


def drugs_by_name(index: Index) -> dict[str, Drug]:
    """Names are in lower case."""
    table: dict[str, tuple[str, ...]] = {}
    for entry in index.drugs:
        if len(entry.path) == 1 and entry.codes:
            table.setdefault(essential(entry.path[0]).partition(",")[0].lower().removesuffix(" nec"), entry.codes)
    drugs = {name: Drug(name, "", cells) for name, cells in table.items()}
    for kind, stand_ins, listed in read_rows(__package__, "drugs.txt"):
        for names in listed.split(";"):
            generic, *brands = (name.strip() for name in names.split(","))
            known = (table.get(name.strip()) for name in (generic, *stand_ins.split(",")))
            drugs |= dict.fromkeys([generic, *brands], Drug(generic, kind, next(filter(None, known), ())))
    return drugs
