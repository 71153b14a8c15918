import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("charts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="chart",
            name="only_open_charts_are_claimed",
        ),
        migrations.AddField(
            model_name="chart",
            name="is_self_assigned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="scoring",
            name="added",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="chart",
            name="holder",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="chart",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("claim_seen_at", None), ("holder", None)),
                    models.Q(
                        ("claim_seen_at__isnull", False), ("holder__isnull", False), ("state__in", ["open", "waiting"])
                    ),
                    _connector="OR",
                ),
                name="only_queued_charts_are_claimed",
            ),
        ),
    ]
