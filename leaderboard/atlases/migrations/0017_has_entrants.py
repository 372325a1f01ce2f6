from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0016_decisions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="atlas",
            name="description",
            field=models.TextField(
                blank=True, help_text="Markdown. Say what the task is, and what counts as right."
            ),
        ),
        migrations.AddField(
            model_name="atlas",
            name="has_entrants",
            field=models.BooleanField(
                default=True,
                editable=False,
                help_text="Not if one user submits every entry, from a board.toml.",
            ),
        ),
    ]
