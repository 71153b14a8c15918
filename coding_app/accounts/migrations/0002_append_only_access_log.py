"""Has the database itself refuse to change or delete a line of the access log."""

from typing import Any

from django.db import migrations

REFUSAL = "'The access log is append-only.'"
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER access_log_no_{verb} BEFORE {verb} ON accounts_accessrecord BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        f"CREATE FUNCTION access_log_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION {REFUSAL}; END $$",
        "CREATE TRIGGER access_log_no_change BEFORE UPDATE OR DELETE ON accounts_accessrecord FOR EACH ROW EXECUTE FUNCTION access_log_refuse()",
    ],
}


def create_triggers(apps: Any, schema_editor: Any) -> None:
    for statement in TRIGGERS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [migrations.RunPython(create_triggers)]
