from typing import Any

from django.db import migrations, models


def copy_versions(apps: Any, schema_editor: Any) -> None:
    stated = apps.get_model("submissions", "Submission").objects.filter(pk=models.OuterRef("submission"))
    apps.get_model("boards", "Standing").objects.update(entry_version=stated.values("version"))


class Migration(migrations.Migration):
    dependencies = [("boards", "0002_nondeterministic")]

    operations = [
        migrations.AddField(
            model_name="standing",
            name="entry_version",
            field=models.TextField(blank=True, help_text="The version that the submission states."),
        ),
        migrations.RunPython(copy_versions, migrations.RunPython.noop),
    ]
