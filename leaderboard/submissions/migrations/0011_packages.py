from django.db import migrations

import leaderboard.atlases.fields


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0010_slice_platform"),
    ]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="packages",
            field=leaderboard.atlases.fields.JSONText(
                blank=True, default=dict, help_text="By tool, the pins of what board.toml had fetched."
            ),
        ),
    ]
