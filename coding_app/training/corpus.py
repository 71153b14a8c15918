"""The charts that models learn from and are judged on: finished charts and imported history."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.conf import settings

from coding_app.charts.models import Chart, ChartQuerySet, State
from coding_app.common.errors import InputError
from coding_app.encounter import Case
from coding_app.terminology import load_code_system

HELD_OUT_SHARE = 0.2  # Raising it would hold out patients whom earlier models learned from.
LEAST_TRAINING_CHARTS = 30
LEAST_HELD_OUT_PATIENTS = 10
_CHARTS_AT_ONCE = 500


@dataclass(frozen=True)
class Member:
    """A coded chart without its note. Its codes are those in the code set."""

    chart_id: int
    external_id: str
    patient_id: str
    codes: tuple[str, ...]
    is_history: bool

    @property
    def place(self) -> float:
        """From 0 to 1, and fixed by the patient alone, so that no chart changes sides as others arrive.

        A chart without a patient id counts as a patient of its own.
        """
        key = f"patient {self.patient_id}" if self.patient_id else f"chart {self.external_id}"
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6]) / 2**48


@dataclass(frozen=True)
class Corpus:
    is_demo: bool
    training: list[Member]
    held_out: list[Member]
    without_codes: int

    @property
    def size(self) -> int:
        return len(self.training) + len(self.held_out)

    @property
    def history(self) -> int:
        return sum(member.is_history for member in self.training + self.held_out)

    @property
    def finished(self) -> int:
        return self.size - self.history

    @property
    def distinct_codes(self) -> int:
        return len({code for member in self.training for code in member.codes})

    @property
    def without_patient(self) -> int:
        return sum(not member.patient_id for member in self.training + self.held_out)

    @property
    def shortage(self) -> str:
        """Why there is too little to retrain on, or nothing."""
        patients = count_patients(self.held_out)
        if len(self.training) >= LEAST_TRAINING_CHARTS and patients >= LEAST_HELD_OUT_PATIENTS:
            return ""
        return (
            f"There are too few coded charts to retrain. It takes {LEAST_TRAINING_CHARTS} charts to learn from and "
            f"{LEAST_HELD_OUT_PATIENTS} other patients to judge the result on, which is usually about 60 patients in "
            f"all. There are {len(self.training)} and {patients}. Finish more charts, or import coded history."
        )

    def require_enough(self) -> None:
        if self.shortage:
            raise InputError(self.shortage)


def count_patients(members: Iterable[Member]) -> int:
    return len({member.place for member in members})


def coded_charts(*, is_demo: bool) -> ChartQuerySet:
    return Chart.objects.coded().filter(is_demo=is_demo, code_system=settings.CODE_SYSTEM)


def only_demo_is_coded() -> bool:
    """Demo charts stand in until the first real chart is finished or imported. The two never mix."""
    return not coded_charts(is_demo=False).exists() and coded_charts(is_demo=True).exists()


def load_corpus(*, is_demo: bool) -> Corpus:
    system = load_code_system(settings.CODE_SYSTEM)
    training: list[Member] = []
    held_out: list[Member] = []
    without_codes = 0
    rows = coded_charts(is_demo=is_demo).order_by("pk").values_list("pk", "external_id", "patient_id", "codes", "state")
    for chart_id, external_id, patient_id, codes, state in rows:
        known = tuple(dict.fromkeys(filter(system.is_assignable, codes)))
        member = Member(chart_id, external_id, patient_id, known, state == State.HISTORY)
        if known:
            (held_out if member.place < HELD_OUT_SHARE else training).append(member)
        else:
            without_codes += 1
    return Corpus(is_demo, training, held_out, without_codes)


def load_cases(members: list[Member], progress: Callable[[float], None] = lambda fraction: None) -> dict[int, Case]:
    """The members' charts with their notes, by primary key and in order. One deleted meanwhile is left out."""
    cases = {}
    for start in range(0, len(members), _CHARTS_AT_ONCE):
        progress(start / len(members))
        batch = members[start : start + _CHARTS_AT_ONCE]
        charts = Chart.objects.select_related("note").in_bulk([member.chart_id for member in batch])
        for member in batch:
            if chart := charts.get(member.chart_id):
                cases[chart.pk] = chart.as_case(list(member.codes))
    return cases


def fingerprint(cases: Iterable[Case]) -> str:
    """The same for the same notes and codes, in any order."""
    digests = (hashlib.sha256(json.dumps([case.text, case.codes]).encode()).digest() for case in cases)
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
