import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("exchange", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="mention",
            name="one_mention_per_original",
        ),
        migrations.AddField(
            model_name="mention",
            name="patient_id",
            field=models.CharField(blank=True, db_index=True, max_length=200),
        ),
        migrations.AddField(
            model_name="original",
            name="has_mixed_mentions",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="mention",
            name="name",
            field=models.CharField(blank=True, db_index=True, max_length=200),
        ),
        migrations.AlterField(
            model_name="mention",
            name="original",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="mentions",
                to="exchange.original",
            ),
        ),
        migrations.AddConstraint(
            model_name="mention",
            constraint=models.UniqueConstraint(fields=("original", "name", "patient_id"), name="each_mention_once"),
        ),
    ]
