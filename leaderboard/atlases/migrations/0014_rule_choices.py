from django.db import migrations

import leaderboard.atlases.fields


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0013_only_markdown"),
    ]

    operations = [
        migrations.AddField(
            model_name="atlasversion",
            name="rule_choices",
            field=leaderboard.atlases.fields.JSONText(
                blank=True,
                default=dict,
                help_text="If it was refused for want of a rule, the values that fit.",
            ),
        ),
    ]
