"""Usernames that were email addresses give way to neutral ones, also where a challenge names its finder."""

from typing import Any

from django.db import migrations

from leaderboard.accounts.models import neutral_username


def hide_addresses(apps: Any, _: Any) -> None:
    users = apps.get_model("accounts", "User").objects
    for pk, address in list(users.filter(username__contains="@").values_list("pk", "username")):
        users.filter(pk=pk).update(address=address, username=neutral_username())
    for challenge in list(
        apps.get_model("challenges", "Challenge").objects.filter(finder_name__contains="@")
    ):
        challenge.finder_name = challenge.finder.username if challenge.finder else neutral_username()
        challenge.save(update_fields=["finder_name"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0002_only_released_is_trusted"), ("accounts", "0004_addresses")]

    operations = [migrations.RunPython(hide_addresses, migrations.RunPython.noop)]
