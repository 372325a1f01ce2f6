from typing import Any

from django.db import migrations, models


def keep_plain(apps: Any, schema_editor: Any) -> None:
    apps.get_model("atlases", "Atlas").objects.update(plain_description=models.F("description"))


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0004_recipes"),
    ]

    operations = [
        migrations.AddField(
            model_name="atlas",
            name="plain_description",
            field=models.TextField(
                blank=True,
                editable=False,
                help_text="A description that was written as plain text, and is shown so until it is changed.",
            ),
        ),
        migrations.AlterField(
            model_name="atlas",
            name="description",
            field=models.TextField(
                blank=True, help_text="Markdown. Say what a case is, and what makes one valid."
            ),
        ),
        migrations.RunPython(keep_plain, migrations.RunPython.noop),
    ]
