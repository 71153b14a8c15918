import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import coding_app.accounts.models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_append_only_access_log"),
    ]

    operations = [
        migrations.CreateModel(
            name="FormReceipt",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("location", models.TextField(blank=True)),
                ("page", models.TextField(blank=True)),
                ("secret_length", models.PositiveSmallIntegerField(default=0)),
            ],
        ),
        migrations.AlterModelManagers(
            name="user",
            managers=[
                ("objects", coding_app.accounts.models.Users()),
            ],
        ),
        migrations.AddField(
            model_name="user",
            name="deactivations",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="user",
            name="folded_name",
            field=models.CharField(editable=False, max_length=450, null=True, unique=True),
        ),
        migrations.CreateModel(
            name="Disclosure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("chart", models.CharField(blank=True, db_index=True, max_length=200)),
                ("patient", models.CharField(blank=True, db_index=True, max_length=32)),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="disclosures",
                        to="accounts.accessrecord",
                    ),
                ),
            ],
        ),
    ]
