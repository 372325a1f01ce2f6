from django.db import migrations, models

import leaderboard.atlases.fields


class Migration(migrations.Migration):
    dependencies = [("submissions", "0008_help_texts")]

    operations = [
        migrations.AddField(
            model_name="slice",
            name="private",
            field=models.BooleanField(default=False, help_text="Whether its cases are."),
        ),
        migrations.AddField(
            model_name="slice",
            name="diagnosis",
            field=leaderboard.atlases.fields.JSONText(
                blank=True, help_text="Kept by the last slice before the private ones.", null=True
            ),
        ),
    ]
