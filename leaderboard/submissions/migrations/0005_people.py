from typing import Any

from django.db import migrations


def move_bans(apps: Any, schema_editor: Any) -> None:
    members = apps.get_model("atlases", "Member").objects
    for each in apps.get_model("submissions", "Submission").objects.filter(bans_participant=True):
        members.update_or_create(
            atlas_id=each.atlas_id, user_id=each.owner_id, defaults={"banned_for": each.disqualified_for}
        )


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0007_people"),
        ("submissions", "0004_shared_output"),
    ]

    operations = [
        migrations.RunPython(move_bans, migrations.RunPython.noop),
        migrations.RemoveConstraint(
            model_name="submission",
            name="a_bar_has_a_reason",
        ),
        migrations.RemoveField(
            model_name="submission",
            name="bans_participant",
        ),
    ]
