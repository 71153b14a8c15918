"""The ids in files that are already kept are in one list. Each file is read again when it is first asked about."""

from typing import Any

from django.db import migrations


def mark(apps: Any, schema_editor: Any) -> None:
    apps.get_model("exchange", "Original").objects.update(has_mixed_mentions=True)


class Migration(migrations.Migration):
    dependencies = [("exchange", "0002_mentions_by_patient")]
    operations = [migrations.RunPython(mark)]
