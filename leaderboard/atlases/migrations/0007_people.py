from typing import Any

from django.db import migrations, models


def keep_rosters(apps: Any, schema_editor: Any) -> None:
    """An account was made by whoever loaded the next roster in the log, which was the same transaction."""
    members = apps.get_model("atlases", "Member").objects
    users, events = apps.get_model("accounts", "User").objects, apps.get_model("atlases", "Event").objects
    for member in members.filter(made_here=True).select_related("user"):
        loads = events.filter(atlas=member.atlas_id, text__startswith="Loaded a roster of ")
        if load := loads.filter(at__gte=member.user.date_joined).order_by("at").first():
            # A username may have passed to somebody else since.
            maker = users.filter(username=load.actor, date_joined__lte=load.at).first()
            users.filter(pk=member.user_id).update(enrolled_by=maker)
    members.filter(on_roster=False).exclude(made_here=False, full_name="").update(removed=True)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_people"),
        ("atlases", "0006_intervals"),
    ]

    operations = [
        migrations.AddField(
            model_name="member",
            name="banned_for",
            field=models.TextField(blank=True, help_text="Why they and their team cannot submit."),
        ),
        migrations.AddField(
            model_name="member",
            name="removed",
            field=models.BooleanField(
                default=False, help_text="Taken off the roster, so no file puts them back."
            ),
        ),
        migrations.RunPython(keep_rosters, migrations.RunPython.noop),
        migrations.RemoveField(
            model_name="member",
            name="made_here",
        ),
    ]
