"""An earlier activation that undid the one before it was a rollback."""

from itertools import pairwise
from typing import Any

from django.db import migrations


def mark(apps: Any, schema_editor: Any) -> None:
    activations = apps.get_model("registry", "Activation").objects
    for earlier, later in pairwise(activations.order_by("pk")):
        if later.version_id == earlier.previous_id:
            activations.filter(pk=later.pk).update(is_rollback=True)


class Migration(migrations.Migration):
    dependencies = [("registry", "0002_removal_and_rollback")]
    operations = [migrations.RunPython(mark)]
