"""A worker reports its kinds and their revisions."""

from django.db import migrations

import leaderboard.atlases.fields


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0002_one_report"),
    ]

    operations = [
        migrations.AddField(
            model_name="worker",
            name="revisions",
            field=leaderboard.atlases.fields.JSONText(
                blank=True, default=dict, help_text="Of each kind that it can load."
            ),
        ),
    ]
