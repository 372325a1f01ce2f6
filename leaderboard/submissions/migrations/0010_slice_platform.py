from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("submissions", "0009_private_slices")]

    operations = [
        migrations.RemoveConstraint("run", "only_running_has_a_lease"),
        migrations.RenameField("run", "platform", "slice_platform"),
        migrations.AddConstraint(
            "run",
            models.CheckConstraint(
                condition=models.Q(status="running", lease_until__isnull=False)
                | (models.Q(status="running") & ~models.Q(slice_platform=""))
                | models.Q(status__in=["queued", "scored", "refused", "failed"], lease_until__isnull=True),
                name="only_running_has_a_lease",
            ),
        ),
    ]
