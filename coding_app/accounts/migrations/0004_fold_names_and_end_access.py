"""Brings existing users under the rules for names and deactivation, and makes disclosures append-only."""

import unicodedata
from typing import Any

from django.db import migrations
from django.utils import timezone

REFUSAL = "'The access log is append-only.'"
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER disclosure_no_{verb} BEFORE {verb} ON accounts_disclosure BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE TRIGGER disclosure_no_change BEFORE UPDATE OR DELETE ON accounts_disclosure FOR EACH ROW EXECUTE FUNCTION access_log_refuse()",
    ],
}


def create_triggers(apps: Any, schema_editor: Any) -> None:
    for statement in TRIGGERS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def update_users(apps: Any, schema_editor: Any) -> None:
    users = apps.get_model("accounts", "User").objects
    taken = set()
    for pk, name in users.order_by("pk").values_list("pk", "username"):
        folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
        if folded not in taken:
            taken.add(folded)
            users.filter(pk=pk).update(folded_name=folded)
    users.filter(is_active=False).update(deactivations=1)
    tokens = apps.get_model("accounts", "ApiToken").objects
    tokens.filter(user__is_active=False, revoked_at=None).update(revoked_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_ending_access_and_disclosures")]
    operations = [migrations.RunPython(create_triggers), migrations.RunPython(update_users)]
