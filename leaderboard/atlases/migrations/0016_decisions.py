from typing import Any

from django.db import migrations, models

import leaderboard.atlases.fields


def mark_challenge_drafts(apps: Any, schema_editor: Any) -> None:
    """Their files hold their cases. The next decision replaces them."""
    drafts = apps.get_model("atlases", "AtlasVersion").objects.filter(draft=True, file_from_version=None)
    named = drafts.filter(file_name__endswith=".challenges.zip")
    named.filter(atlas__takes_challenges=True, atlas__live_version__isnull=False).update(from_challenges=True)


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0015_marks_and_links"),
    ]

    operations = [
        migrations.AddField(
            model_name="atlasversion",
            name="decisions",
            field=leaderboard.atlases.fields.JSONText(
                blank=True,
                default=dict,
                help_text="By a challenge's number, its label here, or null if it is left out.",
            ),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="from_challenges",
            field=models.BooleanField(
                default=False, help_text="It was made as the live version under newer decisions."
            ),
        ),
        migrations.RunPython(mark_challenge_drafts, migrations.RunPython.noop),
    ]
