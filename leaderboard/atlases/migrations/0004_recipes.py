from django.db import migrations, models

import leaderboard.atlases.fields


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0003_revisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="atlas",
            name="recipe",
            field=models.TextField(
                blank=True,
                help_text="How to read a test suite: a built-in recipe, such as toml-test:1.0.0, or a recipe's text.",
                max_length=10000,
            ),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="fitting_recipes",
            field=leaderboard.atlases.fields.JSONText(
                blank=True, default=list, help_text="If it was refused, the recipes that fit it."
            ),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="recipe",
            field=models.TextField(
                blank=True,
                help_text="How to read a test suite: a built-in recipe, such as toml-test:1.0.0, or a recipe's text.",
                max_length=10000,
            ),
        ),
    ]
