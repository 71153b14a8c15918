"""Lets a search by chart or patient find the lines that the access log already has on single charts."""

import hashlib
from itertools import islice
from typing import Any

from django.db import migrations


def add_disclosures(apps: Any, schema_editor: Any) -> None:
    Disclosure = apps.get_model("accounts", "Disclosure")
    charts = apps.get_model("charts", "Chart").objects.exclude(patient_id="").values_list("external_id", "patient_id")
    patients = {chart: hashlib.sha256(patient.encode()).hexdigest()[:32] for chart, patient in charts.iterator()}
    lines = apps.get_model("accounts", "AccessRecord").objects.filter(target__startswith="chart ")
    named = ((pk, target.removeprefix("chart ")[:200]) for pk, target in lines.values_list("pk", "target").iterator())
    rows = (Disclosure(record_id=pk, chart=chart, patient=patients.get(chart, "")) for pk, chart in named)
    while batch := list(islice(rows, 2000)):
        Disclosure.objects.bulk_create(batch)


class Migration(migrations.Migration):
    dependencies = [("charts", "0002_one_owner"), ("accounts", "0004_fold_names_and_end_access")]
    operations = [migrations.RunPython(add_disclosures)]
