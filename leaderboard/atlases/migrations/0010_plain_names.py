from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("atlases", "0009_challenges")]

    operations = [
        migrations.RemoveConstraint("atlasversion", "a_published_version_is_ready"),
        migrations.RenameField("atlas", "current", "live_version"),
        migrations.RenameField("atlas", "last_number", "highest_discarded_number"),
        migrations.RenameField("atlasversion", "copy_of", "file_from_version"),
        migrations.RenameField("atlasversion", "is_rescore", "reuses_nothing"),
        migrations.RenameField("atlasversion", "published_at", "went_live_at"),
        migrations.AlterField(
            "atlasversion",
            "file_from_version",
            models.PositiveIntegerField(
                blank=True,
                help_text="If it was made from the live file, the number of the version that brought that file.",
                null=True,
            ),
        ),
        migrations.AddConstraint(
            "atlasversion",
            models.CheckConstraint(
                condition=models.Q(went_live_at__isnull=True) | models.Q(status="ready", draft=False),
                name="a_published_version_is_ready",
            ),
        ),
    ]
